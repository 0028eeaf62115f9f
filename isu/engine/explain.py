"""Shows how conditions hold or where they fail.

There is no second matcher here. Each finding is the answer of the compiler to a smaller question: a prefix
of the conditions, one side of an `or`, one clause of a DEF.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, TypeAlias

from attrs import frozen

from isu.analysis import modes
from isu.engine.compiler import Compiler
from isu.engine.run import Run
from isu.model.display import Displayed
from isu.model.state import State
from isu.model.terms import Term
from isu.model.types import a
from isu.syntax import tree
from isu.syntax.printer import written

Bindings: TypeAlias = Mapping[str, Term]
_DEEPEST_FAILURE, _DEEPEST_PROOF = 5, 40  # a failure branches at every clause; a proof follows one


@frozen(eq=False)
class Finding:
    condition: tree.Condition
    holds: bool
    given: Bindings  # the values known before it
    bindings: Bindings  # and after
    path: str | None = None  # where it looked in the state
    held: Any = None  # what was there
    member: Term | None = None  # what it found there
    note: str | None = None
    _ways: Iterator[Sequence["Derivation"]] | None = None

    @cached_property
    def below(self) -> Sequence["Derivation"]:
        """The way down through DEFs and groups. It is found on demand, because a whole proof can be vast."""
        return next(self._ways, ()) if self._ways else ()

    def premises(self) -> Iterator["Finding"]:
        """The facts of the state, and the absences, on which a condition that holds rests."""
        if self.path or isinstance(self.condition, tree.Not) or (self.note and not self.below):
            yield self
        elif self.holds:
            for derivation in self.below:
                for finding in derivation.findings:
                    yield from finding.premises()


@frozen(eq=False)
class Derivation(Displayed):
    """Conditions as far as they hold, then the first that does not. `clause` is the DEF that they are from."""

    findings: Sequence[Finding]
    clause: tree.Clause | None = None

    @property
    def holds(self) -> bool:
        return all(finding.holds for finding in self.findings)


class Explainer:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler, self.definitions = compiler, compiler.theory.definitions
        self.find, self.after = compiler.find, compiler.after
        # The compiler knows conditions by identity, so those made here are made once.
        self._unfold, self._equation, self._negation = cache(modes.unfold), cache(_equation), cache(tree.Not)
        self._member = cache(_member)

    def of(self, run: Run) -> "Explainer":
        """An explainer for one turn, which sees the look-ups of that turn instead of making its own."""
        twin = copy(self)
        twin.find, twin.after = partial(self.find, run=run), partial(self.after, run=run)
        return twin

    def derive(self, goals: tree.Conditions, state: State, given: Bindings, depth: int = 0) -> Derivation:
        """The first solution; or, if there is none, the furthest that any attempt gets."""
        solution, reached = dict(given), 0
        while reached < len(goals):
            if (further := self._first(goals[: reached + 1], state, given)) is None:
                break
            solution, reached = further, reached + 1
        findings = self.prove(goals[:reached], state, given, solution, depth)
        return Derivation([*findings, *(self._refute(g, state, solution, depth) for g in goals[reached:][:1])])

    def prove(
        self, goals: tree.Conditions, state: State, given: Bindings, solution: Bindings, depth: int = 0
    ) -> list[Finding]:
        findings = []
        for goal in goals:
            after = {**given, **{name: solution[name] for name in modes.bound_by([goal], self.compiler.fields)}}
            findings.append(self._confirm(goal, state, given, after, depth))
            given = after
        return findings

    def guards(
        self, effects: tree.Effects, state: State, given: Bindings, arrives: Callable[[State, State], bool]
    ) -> list[Finding]:
        """How the conditions held of the `if`s and `forall`s around the last effect that made some change."""
        found: list[Finding] = []
        for effect in effects:
            before, state = state, self.after((effect,), state, given)
            if not arrives(before, state):
                continue
            found = []
            if isinstance(effect, tree.Guarded):
                found = self._guarded(effect, before, given, arrives)
            elif macro := self.compiler.theory.macros.get(effect.name):
                matches = tuple(self._equation(index, arg) for index, arg in enumerate(effect.args))
                values = self._first(matches, before, given) or {}
                names = tree.variables(*macro.head.args)
                inner = {name: values[modes.parameter(index)] for index, name in enumerate(names)}
                found = self.guards(macro.effects, before, inner, arrives)
        return found

    def _guarded(
        self, effect: tree.Guarded, start: State, given: Bindings, arrives: Callable[[State, State], bool]
    ) -> list[Finding]:
        solutions = islice(self.find(effect.guard, start, given), None if effect.every else 1)
        state, found = start, None
        for solution in list(solutions):
            before, state = state, self.after(effect.then, state, solution)
            if arrives(before, state):
                found = self.prove(effect.guard, start, given, solution)
                found += self.guards(effect.then, before, solution, arrives)
        absence = Finding(self._negation(effect.span, effect.guard), True, given, given)
        return [absence, *self.guards(effect.otherwise, start, given, arrives)] if found is None else found

    def _first(self, goals: tree.Conditions, state: State, given: Bindings) -> dict[str, Term] | None:
        return next(self.find(goals, state, given), None)

    def _confirm(self, goal: tree.Condition, state: State, given: Bindings, after: Bindings, depth: int) -> Finding:
        if read := self._read(goal, state, given):
            assert isinstance(goal, tree.Call)
            member = None
            if goal.name in ("val", "fst", "in") and (found := self._first(self._member(goal), state, after)):
                member = found["$member"]
            return Finding(goal, True, given, after, *read, member=member)
        if isinstance(goal, tree.Call) and goal.name == "row" and goal.key not in self.definitions:
            return Finding(goal, True, given, after, note="a row of the domain's tables")
        proofs = self._proofs(goal, state, given, after, depth + 1) if depth < _DEEPEST_PROOF else iter(())
        return Finding(goal, True, given, after, ways=proofs)

    def _proofs(
        self, goal: tree.Condition, state: State, given: Bindings, after: Bindings, depth: int
    ) -> Iterator[Sequence[Derivation]]:
        find = self.find
        if isinstance(goal, tree.Or):
            for branch in goal.branches:
                for found in find(branch, state, given):
                    if all(found[name] is value for name, value in after.items()):
                        yield [Derivation(self.prove(branch, state, given, found, depth))]
        elif isinstance(goal, tree.SetOf):
            solutions = islice(find(goal.body, state, given), 20)
            yield [Derivation(self.prove(goal.body, state, given, found, depth)) for found in solutions]
        elif isinstance(goal, tree.Call) and goal.key in self.definitions:
            matches = tuple(self._equation(index, arg) for index, arg in enumerate(goal.args))
            for clause, goals, inputs in self._clauses(goal, state, given):
                for found in find(goals, state, inputs):
                    parameters = {name: value for name, value in found.items() if name.startswith("$")}
                    if self._first(matches, state, {**after, **parameters}) is not None:
                        yield [Derivation(self.prove(goals, state, inputs, found, depth), clause)]

    def _clauses(
        self, goal: tree.Call, state: State, given: Bindings
    ) -> Iterator[tuple[tree.Clause, tree.Conditions, Bindings]]:
        mode = modes.mode_of(goal, given)
        known = tuple(self._equation(index, arg) for index, arg in enumerate(goal.args) if mode[index])
        outside = {name: value for name, value in given.items() if not name.startswith("$")}
        values = self._first(known, state, outside) or {}
        inputs = {name: value for name, value in values.items() if name.startswith("$")}
        for clause in self.definitions[goal.key]:
            yield clause, self._unfold(clause, mode), inputs

    def _refute(self, goal: tree.Condition, state: State, given: Bindings, depth: int) -> Finding:
        if read := self._read(goal, state, given):
            return Finding(goal, False, given, given, *read)
        below: list[Derivation] = []
        note, deeper = None, depth + 1
        match goal:
            case _ if depth >= _DEEPEST_FAILURE:
                pass
            case tree.Not():
                below = [self.derive(goal.body, state, given, deeper)]
            case tree.Or():
                below = [self.derive(branch, state, given, deeper) for branch in goal.branches]
            case tree.ForAll():
                counter = self._first((*goal.scope, self._negation(goal.span, goal.body)), state, given) or {}
                found = self.prove(goal.scope, state, given, counter, deeper)
                below = [Derivation([*found, *self.derive(goal.body, state, counter, deeper).findings])]
            case tree.SetOf():
                everything = self._first(self._member(goal), state, given) or {}
                note = f"the solutions are {everything['$member']}"
            case tree.Call() if goal.key in self.definitions:
                below, note = self._refute_clauses(goal, state, given, deeper)
            case tree.Call():
                note = self._about_domain(goal, given)
        return Finding(goal, False, given, given, note=note, ways=iter([below]))

    def _refute_clauses(
        self, goal: tree.Call, state: State, given: Bindings, depth: int
    ) -> tuple[list[Derivation], str | None]:
        below, note = [], None
        for clause, goals, inputs in self._clauses(goal, state, given):
            derivation = Derivation(self.derive(goals, state, inputs, depth).findings, clause)
            last = derivation.findings[-1] if derivation.findings else None
            if last and derivation.holds:
                values = [last.bindings[modes.parameter(index)] for index in range(len(goal.args))]
                note = note or f"what holds is {goal.name}({', '.join(map(str, values))})"
            if not last or last.holds or not modes.is_head(last.condition):
                below.append(derivation)
        if not below:
            note = f"no clause of {goal.name} matches" if self.definitions[goal.key] else "the domain gives none"
        return below, note

    def _about_domain(self, goal: tree.Call, given: Bindings) -> str | None:
        first = written(goal.args[0], given)
        if goal.name == "fits" and modes.is_known(goal.args[0], given):
            sort = self.compiler.program.domain.predicates.get(first.strip("'"))
            return f"{first} takes {a(sort)}" if sort else f"{first} is not a one-place predicate"
        return "no row agrees" if goal.name == "row" else None

    def _read(self, goal: tree.Condition, state: State, given: Bindings) -> tuple[str, Any] | None:
        """The path that a condition reads, with the values of its indexes, and what it holds."""
        if not isinstance(goal, tree.Call) or modes.STATE_CONDITIONS.get(goal.name) != len(goal.args):
            return None
        steps = [
            step.name
            if isinstance(step, tree.Name)
            else next(self.find((self._equation(-1, step),), None, given))["$-1"]
            for step in tree.steps(goal.args[0])
        ]
        if steps[0] not in self.compiler.fields:
            return None
        return "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in steps)[1:], state.at(steps)[0]


def _equation(index: int, node: tree.Expression) -> tree.Comparison:
    return tree.equation(modes.parameter(index), node)


def _member(goal: tree.Call | tree.SetOf) -> tree.Conditions:
    """The same condition, also giving the whole term that its pattern was matched against."""
    member = tree.Variable(goal.span, "$member")
    if isinstance(goal, tree.SetOf):
        return (tree.SetOf(goal.span, goal.template, goal.body, member),)
    found = tree.Call(goal.span, goal.name, (goal.args[0], member))
    return found, tree.equation(member.name, goal.args[1])
