"""Checks a turn against the theory's contracts and invariants."""

from collections.abc import Iterator

from attrs import frozen

from isu.agent import Agent
from isu.engine.explain import Derivation
from isu.syntax import tree
from isu.turn import Turn


@frozen(eq=False)
class Violation:
    """`name` is an invariant's, or that of the rule whose `POST` is broken."""

    name: tree.Name
    is_contract: bool
    derivation: Derivation


def violations(agent: Agent, turn: Turn) -> Iterator[Violation]:
    find, derive = turn.explainer.find, turn.explainer.derive
    for firing in turn.trace:
        if (
            firing.rule
            and firing.rule.post
            and next(find(firing.rule.post, firing.after, firing.bindings), None) is None
        ):
            yield Violation(firing.rule.name, True, derive(firing.rule.post, firing.after, firing.bindings))
    for claim in agent.program.theory.properties.values() if not turn.request else ():
        for solution in find(claim.given, turn.state, {}) if claim.then else ():
            if next(find(claim.then, turn.state, solution), None) is None:
                premises = turn.explainer.prove(claim.given, turn.state, {}, solution)
                yield Violation(
                    claim.name, False, Derivation([*premises, *derive(claim.then, turn.state, solution).findings])
                )
                break
