"""Why a rule did or did not fire, and where a fact came from."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

from attrs import frozen

from isu.analysis.lints import ENTRIES
from isu.engine.explain import Derivation, Explainer, Finding
from isu.engine.faults import FAULTS
from isu.engine.trace import Attempt, Event, Firing, Skip, Undone
from isu.errors import Error, clipped, suggest
from isu.model.display import Displayed
from isu.model.state import State
from isu.model.terms import Term
from isu.syntax import tree

Verdict: TypeAlias = Literal["fired", "undone", "rival", "failed", "untried"]


@frozen(eq=False, repr=False)
class Why(Displayed):
    """What became of a rule in a turn.

    fired: `findings` show its first firing. undone: it fired, and the `atomic` at `control` took that back.
    rival: its conditions held, but `rival` fired. failed: the last of `findings` is the condition that
    failed. untried: `skip`, if any, is where the algorithm turned away.
    """

    rule: tree.Rule
    verdict: Verdict
    findings: Sequence[Finding] = ()
    state: State | None = None
    stage: str | None = None
    attempt: Attempt | None = None
    control: tree.Control | None = None
    skip: Skip | None = None
    reachable: bool = True

    @property
    def fired(self) -> bool:
        return self.verdict == "fired"

    @property
    def rival(self) -> str | None:
        return self.attempt.winner.name if self.attempt and self.attempt.winner and self.verdict == "rival" else None

    def __repr__(self) -> str:
        return str(self)


def why(name: str, events: Sequence[Event], explainer: Explainer) -> Why:
    theory = explainer.compiler.theory
    if not (rule := theory.rules.get(name)):
        members = theory.classes.get(name)
        fix = f"{name} is a class; ask about one of {', '.join(members)}" if members else suggest(name, theory.rules)
        raise Error(f"the theory {theory.name} has no rule {clipped(name)}", fix=fix)
    firings = [(e, None) for e in events if isinstance(e, Firing)]
    for firing, control in [*firings, *((e.firing, e.control) for e in events if isinstance(e, Undone))]:
        if firing.rule is rule:
            findings = explainer.prove(rule.pre, firing.before, {}, firing.bindings)
            return Why(rule, "undone" if control else "fired", findings, firing.before, firing.stage, control=control)
    if tried := list(_tried(rule, events, explainer)):
        # Of all the attempts, the one that came nearest says most.
        attempt, found = max(tried, key=lambda pair: (pair[1].holds, len(pair[1].findings)))
        return Why(rule, "rival" if found.holds else "failed", found.findings, attempt.state, attempt.stage, attempt)
    skip = next((e for e in events if isinstance(e, Skip) and name in theory.reach(*e.skipped)), None)
    return Why(rule, "untried", stage=skip and skip.stage, skip=skip, reachable=name in theory.reach(*ENTRIES))


def _tried(rule: tree.Rule, events: Sequence[Event], explainer: Explainer) -> Iterator[tuple[Attempt, Derivation]]:
    for event in events:
        if isinstance(event, Attempt) and rule.name.name in event.rules:
            try:
                yield event, explainer.derive(rule.pre, event.state, {})
            except FAULTS:
                # The turn itself never came to these conditions, since a rival fired first.
                yield event, Derivation(())


@frozen(eq=False, repr=False)
class Origin(Displayed):
    """How a fact came to be at a path: in which turn (the opening is 0), by what, and from which premises."""

    fact: Term
    path: str
    turn: int
    firing: Firing
    premises: Sequence[Finding]

    @property
    def rule(self) -> str:
        return self.firing.name

    def __repr__(self) -> str:
        return str(self)


def holds_fact(held: Any, fact: Term) -> bool:
    return held is fact if isinstance(held, Term | None) else fact in held


def arrival(fact: Term, path: str, turn: int, events: Sequence[Event], explainer: Explainer) -> Origin | None:
    """The last change in a turn that put the fact at the path."""
    for firing in reversed([event for event in events if isinstance(event, Firing)]):
        before, after = firing.changes.get(path, (None, None))
        if holds_fact(after, fact) and not holds_fact(before, fact):
            findings = explainer.prove(firing.rule.pre, firing.before, {}, firing.bindings) if firing.rule else []
            return Origin(fact, path, turn, firing, [premise for found in findings for premise in found.premises()])
    return None
