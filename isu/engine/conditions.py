"""Compiles conditions into nested tests and loops, and DEFs into one function for each way they are called."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias

from attrs import frozen

from isu import limits
from isu.analysis import modes
from isu.analysis.modes import STATE_CONDITIONS, Mode, bound_by, is_known
from isu.analysis.program import Program
from isu.analysis.theory import Key
from isu.engine import relations
from isu.engine.code import Function, Step, conjunction, packed
from isu.engine.patterns import Scope, Slot, Slots
from isu.engine.places import PlaceCompiler
from isu.engine.work import BUDGETS, CALLS, EndlessError, Work, spend_tries
from isu.errors import Error
from isu.model import terms
from isu.model.terms import Kind, Term
from isu.model.types import ANY, Container, Map
from isu.syntax import tree

# The rows that can answer a question and agree with some propositions.
LookUp: TypeAlias = Callable[[Work, Term, Sequence[Term]], Iterable[Term]]
Callee: TypeAlias = Key | str  # a relation, or a macro by its name

_MOST_LOOPS = 8  # in one function; Python allows 20, and effects need some
_FREE_LOOPS, _FREE_CALLS = 2, 5  # the depth up to which nothing is counted
_MOST_CHARGED = 32  # since few of the calls that are written are made
_MOST_KEPT = 32


class ConditionCompiler(PlaceCompiler):
    def __init__(self, program: Program, look_up: LookUp) -> None:
        super().__init__(program)
        self._look_up = look_up
        self._callees = cache(partial(modes.callees, definitions=self.theory.definitions))
        self._height, self._calls = cache(self._height_of), cache(self._calls_of)
        self._inlining = 0  # how deep; each level could double the code
        self._deep: set[tree.Condition] = set()  # in loops of another function
        self._cached: dict[Key, bool] = {}

    def solve(self, f: Function, goals: tree.Conditions, scope: Scope) -> list[Step]:
        """The steps to each solution of the conditions. The scope gains the variables that they bind."""
        steps: list[Step] = []
        loops = 0
        for index, goal in enumerate(goals):
            if loops >= _MOST_LOOPS:
                self._deep.update(goals[index:])
                return steps + self._delegate(f, (goals[index:],), scope, self._new(goals[index:], scope))
            more = self._goal(f, goal, scope)
            loops += (is_loop := any(step.target for step in more))
            steps += [Step(self.call(spend_tries, "s"), goal.span)] * (
                is_loop and (loops > _FREE_LOOPS or goal in self._deep)
            ) + more
        return steps

    def _new(self, goals: tree.Conditions, scope: Scope) -> list[str]:
        return [name for name in bound_by(goals, self.fields) if name not in scope]

    def _goal(self, f: Function, goal: tree.Condition, scope: Scope) -> list[Step]:
        match goal:
            case tree.Not():
                return [Step(f"not {self.holds(f, goal.body, scope)}", goal.span)]
            case tree.ForAll():
                counterexample = (*goal.scope, tree.Not(goal.span, goal.body))
                return [Step(f"not {self.holds(f, counterexample, scope)}", goal.span)]
            case tree.Or():
                if names := self._new((goal,), scope):
                    return self._delegate(f, goal.branches, scope, names)
                return [Step(f"({' or '.join(self.holds(f, side, scope) for side in goal.branches)})", goal.span)]
            case tree.SetOf():
                item = tree.equation("$item", goal.template)
                found = self.solutions(((*goal.body, item),), scope, ["$item"])
                return self._known(f, goal.result, self.call(_collected, found), scope)
            case tree.Comparison():
                return self._comparison(f, goal, scope)
        if STATE_CONDITIONS.get(goal.name) == len(goal.args):
            return self._reading(f, goal, scope)
        return (self._defined if goal.key in self.theory.definitions else self.given)(f, goal, scope)

    def holds(self, f: Function, goals: tree.Conditions, scope: Scope) -> str:
        """Code for whether the conditions have a solution."""
        # Trying nested groups in line first would take twice as long for each level.
        if not any(isinstance(goal, tree.Not | tree.Or | tree.ForAll) for goal in goals):
            steps = self.solve(f, goals, dict(scope))
            if not any(step.target for step in steps):
                return conjunction(steps)
        return self.solutions((goals,), scope, None)

    def solutions(self, branches: Sequence[tree.Conditions], scope: Scope, outputs: Sequence[str] | None) -> str:
        """Code that calls a function for the branches: a generator of `outputs`, or, with None, a test."""
        inputs = [name for name in tree.variables(*(goal for goals in branches for goal in goals)) if name in scope]
        name = self.query(branches, inputs, outputs)
        return f"{name}{packed(['s', 'd', *(self.term(scope[name]) for name in inputs)])}"

    def query(self, branches: Sequence[tree.Conditions], inputs: Sequence[str], outputs: Sequence[str] | None) -> str:
        key = ("query", *branches, tuple(inputs), None if outputs is None else tuple(outputs))
        return self.module.link(key, partial(self._write, branches, inputs, outputs))

    def _write(
        self, branches: Sequence[tree.Conditions], inputs: Sequence[str], outputs: Sequence[str] | None, f: Function
    ) -> None:
        f.parameters.append("d")
        given = f.take(inputs)
        for goals in branches:
            scope = dict(given)
            with f.solving(self.solve(f, goals, scope)):
                found = packed(self.term(scope[name]) for name in outputs or ())
                f.line("return True" if outputs is None else f"yield {found}")
        f.line("return False" if outputs is None or branches else "yield from ()")

    def _delegate(self, f: Function, branches: Sequence[tree.Conditions], scope: Scope, names: list[str]) -> list[Step]:
        code = self.solutions(branches, scope, names)
        locals_ = [f.fresh() for _ in names]
        scope.update(zip(names, locals_, strict=True))
        return [Step(code, branches[0][0].span, packed(locals_))]

    def _known(self, f: Function, pattern: tree.Expression, code: str, scope: Scope) -> list[Step]:
        """Work a term out once, if it is there at all, and match it."""
        if code.isidentifier():
            return self.match(f, pattern, code, scope)
        local = f.fresh()
        return [Step(f"({local} := {code}) is not None", pattern.span), *self.match(f, pattern, local, scope)]

    def _comparison(self, f: Function, goal: tree.Comparison, scope: Scope) -> list[Step]:
        if goal.operator not in ("=", "!="):
            sides = [self.build(side, scope) for side in goal.args]
            return [Step(f"{self.call(relations.order, *sides)} {goal.operator} 0", goal.span)]
        known, pattern = sorted(goal.args, key=lambda side: (not is_known(side, scope), _can_fail(side)))
        if isinstance(pattern, tree.Variable) and isinstance(known, tree.Variable) and _is_new(pattern, scope):
            scope[pattern.name] = scope[known.name]
            return []
        steps = self._known(f, pattern, self.build(known, scope), scope)
        return steps if goal.operator == "=" else [Step(f"not {conjunction(steps)}", goal.span)]

    def _reading(self, f: Function, goal: tree.Call, scope: Scope) -> list[Step]:
        place, pattern, span = self.locate(goal.args[0], scope), goal.args[-1], goal.span
        held = ANY if isinstance(place, str) else place.type
        steps: list[Step] = []
        if goal.name == "val":
            is_whole = isinstance(place, Slots) or (isinstance(place, Slot) and isinstance(place.type, Container | Map))
            if is_whole and isinstance(pattern, tree.Variable) and _is_new(pattern, scope):
                assert isinstance(place, Slot | Slots)
                scope[pattern.name] = self.snapshot(f, place, steps)
                return steps
            if is_known(pattern, scope) and not _can_fail(pattern):
                wanted = self.as_held(pattern, held, scope)
                return [Step(f"{self.term(self.value(place))} is {wanted}", span)]
            return self._known(f, pattern, self.term(self.value(place)), scope)
        members = self.members(place)
        if not (isinstance(place, Slot) and members == place.code):
            steps, members = [Step(f"({(local := f.fresh())} := {members}) is not None", span)], local
        if goal.name == "empty":
            return [*steps, Step(f"not {members}")]
        if goal.name == "size":
            return steps + self.match(f, pattern, self.call(terms.number, f"len({members})"), scope)
        element = held.element if isinstance(held, Container) else ANY
        is_whole = is_known(pattern, scope) and not _can_fail(pattern)
        if is_whole and (goal.name == "in" or self._has_spellings(element)):
            test = f"in {members}" if goal.name == "in" else f"is {members}[0]"
            return [*steps, Step(members), Step(f"{self.as_held(pattern, element, scope)} {test}", span)]
        if goal.name == "fst":
            return [*steps, Step(members), *self.match(f, pattern, f"{members}[0]", scope)]
        is_test, member = is_known(pattern, scope), f.fresh()
        tests = self.match(f, pattern, member, scope)
        if is_test:
            return [*steps, Step(self.call(_any_matches, members, f"lambda {member}: {conjunction(tests)}"), span)]
        return [*steps, Step(members, span, member), *tests]

    def given(self, f: Function, goal: tree.Call, scope: Scope) -> list[Step]:
        if goal.name == "row":
            question, facts, pattern = goal.args
            known = self.locate(facts, scope) if tree.steps(facts) else self.build(facts, scope)
            rows = self.call(self._look_up, "s", self.build(question, scope), f"{self.members(known)} or ()")
            row = f.fresh()
            return [Step(rows, goal.span, row), *self.match(f, pattern, row, scope)]
        args = [self.build(arg, scope) if is_known(arg, scope) else "None" for arg in goal.args]
        return self._rows(f, goal, self.call(getattr(self.relations, goal.name), *args), goal.args, scope)

    def _rows(
        self, f: Function, goal: tree.Call, code: str, patterns: Sequence[tree.Expression], scope: Scope
    ) -> list[Step]:
        locals_ = [f.fresh() for _ in patterns]
        steps = [Step(code, goal.span, packed(locals_))]
        for pattern, local in zip(patterns, locals_, strict=True):
            steps += self.match(f, pattern, local, scope)
        return steps

    def _defined(self, f: Function, goal: tree.Call, scope: Scope) -> list[Step]:
        mode = modes.mode_of(goal, scope)
        inputs = [self.build(arg, scope) for arg, known in zip(goal.args, mode, strict=True) if known]
        if (steps := self._in_line(f, goal, mode, scope)) is not None:
            return steps
        name = self.module.link(("DEF", goal.key, mode), partial(self._write_definition, goal.key, mode))
        code = name + packed(inputs if self.is_cached(goal.key) else ["s", "d", *inputs])
        if all(mode):
            return [Step(code, goal.span)]
        return self._rows(f, goal, code, [a for a, known in zip(goal.args, mode, strict=True) if not known], scope)

    def _in_line(self, f: Function, goal: tree.Call, mode: Mode, scope: Scope) -> list[Step] | None:
        """The steps of a DEF's only clause, where they need no loop and so cost less than a call."""
        clauses = self.theory.definitions[goal.key]
        if len(clauses) > 1 or self._inlining > 1 or (clauses and self.is_cached(goal.key)) or self._recurses(goal.key):
            return None
        if not clauses:
            return [Step("False")] if all(mode) else None
        steps: list[Step] = []
        inner: Scope = {}
        for index, arg in enumerate(goal.args):
            if mode[index]:
                steps += self.match(f, tree.Variable(arg.span, modes.parameter(index)), self.build(arg, scope), inner)
        self._inlining += 1
        try:
            steps += self.solve(f, modes.unfold(clauses[0], mode), inner)
        finally:
            self._inlining -= 1
        if any(step.target for step in steps):
            return None
        for index, arg in enumerate(goal.args):
            if not mode[index]:
                steps += self._known(f, arg, self.term(inner[modes.parameter(index)]), scope)
        return steps

    def _recurses(self, key: Key) -> bool:
        return key in self._callees(key)

    def _write_definition(self, key: Key, mode: Mode, f: Function) -> None:
        clauses = self.theory.definitions[key]
        if self._recurses(key):
            f.line(f"d += 1; s[{CALLS}] -= 1")
            stop = f"raise {self.call(EndlessError, 'd')}"
            f.line(f"if d > {limits.RECURSION} or s[{CALLS}] < 0: {stop}", clauses[0].head.span)
        else:
            self.charge(f, key)
        inputs = [modes.parameter(index) for index, known in enumerate(mode) if known]
        outputs = [modes.parameter(index) for index, known in enumerate(mode) if not known]
        self._write([modes.unfold(clause, mode) for clause in clauses], inputs, outputs or None, f)
        if self.is_cached(key):
            f.wrap = _remembered_solutions if outputs else _remembered_test

    def charge(self, f: Function, callee: Callee) -> None:
        """One that stands on a long chain of others pays for its call, and for those at the chain's foot."""
        if self._height(callee) > _FREE_CALLS:
            f.line(self.call(spend_tries, "s", str(self._calls(callee)), "True"))

    def _below(self, callee: Callee) -> list[Any]:
        """What it calls, as often as that is written."""
        theory = self.theory
        if isinstance(callee, str):
            nodes = tree.walk(*theory.macros[callee].effects)
            return [node.name for node in nodes if isinstance(node, tree.Call) and node.name in theory.macros]
        nodes = tree.walk(*(goal for clause in theory.definitions[callee] for goal in clause.body))
        keys = (node.key for node in nodes if isinstance(node, tree.Call))
        return [key for key in keys if key in theory.definitions and not self._recurses(key)]

    def _height_of(self, callee: Callee) -> int:
        return 1 + max(map(self._height, self._below(callee)), default=0)

    def _calls_of(self, callee: Callee) -> int:
        free = (one for one in self._below(callee) if self._height(one) <= _FREE_CALLS)
        return min(1 + sum(map(self._calls, free)), _MOST_CHARGED)

    def is_cached(self, key: Key) -> bool:
        """A DEF is remembered if it neither reads the state nor recurses. It then has a budget of its own."""
        if key not in self._cached:
            definitions = self.theory.definitions
            below = self._callees(key) & definitions.keys()
            goals = [goal for other in {key, *below} for clause in definitions[other] for goal in clause.body]
            recurses = any(map(self._recurses, below))
            self._cached[key] = not recurses and not any(map(self._reads_state, tree.walk(*goals)))
        return self._cached[key]

    def _reads_state(self, node: tree.Node) -> bool:
        if isinstance(node, tree.Variable):
            return node.name in self.fields
        return isinstance(node, tree.Path) or (isinstance(node, tree.Call) and node.name == "row")


def _is_new(variable: tree.Variable, scope: Scope) -> bool:
    return variable.name != "_" and variable.name not in scope


def _can_fail(node: tree.Expression) -> bool:
    """`P(V)` cannot be built from just any P, nor `[H | T]` from any T; matching them simply fails."""
    return any(
        isinstance(part, tree.Application | tree.Cons)
        or (isinstance(part, tree.Pattern) and part.kind is Kind.WH and not part.ground)
        for part in tree.walk(node)
    )


def _any_matches(members: Iterable[Term], matches: Callable[[Term], bool]) -> bool:
    return any(map(matches, members))


def _collected(solutions: Iterable[tuple[Term]]) -> Term:
    return terms.listed([term for (term,) in dict.fromkeys(solutions)])


def _remembered_test(test: Callable[..., bool]) -> Any:
    return lru_cache(maxsize=4096)(lambda *inputs: test([*BUDGETS, None], 0, *inputs))


@frozen
class _OnDemand:
    solve: Callable[[], Iterator[tuple[Term, ...]]]

    def __iter__(self) -> Iterator[tuple[Term, ...]]:
        return self.solve()


def _remembered_solutions(solve: Callable[..., Iterator[tuple[Term, ...]]]) -> Any:
    """Keeps all the solutions, unless they are many, or one that nobody may ask for ends in an error."""

    def solutions(*inputs: Term) -> Iterable[tuple[Term, ...]]:
        def afresh() -> Iterator[tuple[Term, ...]]:
            return solve([*BUDGETS, None], 0, *inputs)

        with suppress(Error):
            if len(found := list(islice(afresh(), _MOST_KEPT))) < _MOST_KEPT:
                return tuple(found)
        return _OnDemand(afresh)

    return lru_cache(maxsize=4096)(solutions)
