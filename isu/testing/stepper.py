"""Runs turns for a search: with contracts compiled in, and down any branch of `choose` and `random`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

from isu import limits
from isu.agent import Agent
from isu.analysis.modes import bound_by
from isu.engine.code import Function, packed
from isu.engine.compiler import Compiler
from isu.engine.faults import FAULTS, located
from isu.engine.machine import Machine, Result
from isu.engine.patterns import Scope
from isu.engine.work import BUDGETS, EndlessError
from isu.model.state import PAUSE, State
from isu.model.terms import Term, number, string
from isu.syntax import tree
from isu.testing.scope import Input, Space

T = TypeVar("T")
BRANCHING = frozenset({"choose", "random"})


class ContractError(Exception):
    """A rule's POST does not hold."""


STUMBLES = (*FAULTS, ContractError)


class Trail:
    """The picks of one turn. `advance` moves on to the next way that the turn could go, depth first."""

    def __init__(self) -> None:
        self.picks: list[int] = []
        self.widths: list[int] = []
        self.beyond: Callable[[int], int] = lambda _: 0  # the pick where none is laid down

    def pick(self, options: Sequence[T]) -> T:
        if len(options) == 1:
            return options[0]
        self.widths.append(len(options))
        if len(self.picks) < len(self.widths):
            self.picks.append(self.beyond(len(options)))
        return options[self.picks[len(self.widths) - 1] % len(options)]

    def follow(self, picks: Sequence[int]) -> None:
        self.picks[:], self.widths[:] = picks, ()

    def advance(self) -> bool:
        picks, widths = self.picks, self.widths
        while picks and picks[-1] + 1 == widths[len(picks) - 1]:
            picks.pop()
        widths.clear()
        if picks:
            picks[-1] += 1
        return bool(picks)


class CheckingCompiler(Compiler):
    """Notes which rules fire, checks their POSTs, and leaves the choices at the `doors` to a trail."""

    checks_contracts = True

    def __init__(self, agent: Agent, doors: frozenset[str] = BRANCHING) -> None:
        super().__init__(agent.program, agent.world.look_up)
        self.doors, self.trail, self.fired = doors, Trail(), set[str]()

    def fire(self, f: Function, rule: tree.Rule, scope: Scope) -> None:
        super().fire(f, rule, scope)
        f.line(f"{self.constant(self.fired)}.add({self.constant(rule.name.name)})")
        if rule.post and self.checks_contracts:
            f.line(f"if not {self.holds(f, rule.post, scope)}: raise {self.call(ContractError)}")

    def decision(self, how: str, name: str, probed: bool) -> str:
        if how not in self.doors:
            return super().decision(how, name, probed)
        return f"{self.module.link(('options', name), partial(self._write_options, name))}(s)"

    def _write_options(self, name: str, f: Function) -> None:
        f.line("found = []")
        for rule in self.theory.members(name):
            scope: Scope = {}
            names = bound_by(rule.pre, self.fields)
            firing = self.module.link(("fire", rule), partial(self._write_firing, rule, names))
            with f.solving(self.solve(f, rule.pre, scope)):
                f.line(f"found.append({packed([firing, *(self.term(scope[name]) for name in names)])})")
        f.line("if not found: return False")
        f.line(f"one = {self.constant(self.trail)}.pick(list(dict.fromkeys(found))) if found[1:] else found[0]")
        f.line("one[0](s, *one[1:]); return True")

    def _write_firing(self, rule: tree.Rule, names: list[str], f: Function) -> None:
        self.fire(f, rule, f.take(names))


class Stepper:
    """One thread's means of taking turns quickly. A turn includes its actions, with outcomes from the trail."""

    def __init__(self, agent: Agent, space: Space, compiler: CheckingCompiler | None = None) -> None:
        self.agent, self.space, self._user_moves = agent, space, agent.program.user_moves
        self.compiler = compiler or CheckingCompiler(agent)
        self.trail, self.machine = self.compiler.trail, Machine(self.compiler)
        self.prepare = lru_cache(maxsize=1 << 16)(self._prepare)
        self._inputs = lru_cache(maxsize=256)(lambda moves: space.inputs(space.moves if moves is None else moves))
        claims = agent.program.theory.properties.values()
        self.goals = {claim.name.name: self._test([claim.given]) for claim in claims if not claim.then}
        broken = [(*claim.given, tree.Not(claim.span, claim.then)) for claim in claims if claim.then]
        self.breaks_invariant = self._test(broken)

    def _test(self, branches: Sequence[tree.Conditions]) -> Callable[[State], bool]:
        test = self.compiler.module.load(self.compiler.query(branches, (), None))
        return lambda state: bool(test([*state.slots, *BUDGETS, None], 0))

    def _prepare(self, said: Input) -> tuple[Any, ...]:
        """An input as the machine takes it."""
        return self.machine.accept(said.moves), number(said.score), None if said.words is None else string(said.words)

    def run(self, state: State | None, prepared: tuple[Any, ...] = ()) -> Result:
        """The turn after a state, or with None the opening."""
        result = self.machine.step(None, state, *prepared) if state else self.machine.start(None, 0, ())
        return self._resumed(*result) if result[0].slots[PAUSE] else result

    def _resumed(self, state: State, said: Sequence[Term]) -> Result:
        """What is said includes the requests, so that theories which act differently can be told apart."""
        moves = list(said)
        for _ in range(limits.ACTIONS):
            if not (request := self.machine.request(state)):
                return state, moves
            state, said = self.machine.resume(None, state, self.trail.pick(self.space.outcomes(request)))
            moves += [request, *said]
        raise EndlessError

    def branches(self, state: State | None, said: Input | None) -> Iterator[tuple[tuple[int, ...], Result | None]]:
        """Each way that the turn can go, by its picks. None stands for a fault."""
        self.trail.follow(())
        while True:
            try:
                result = self.run(state, self.prepare(said) if said else ())
            except STUMBLES:
                result = None
            yield tuple(self.trail.picks), result
            if not self.trail.advance():
                return

    @cached_property
    def _sampled(self) -> list[Term]:
        return [move for move in self.space.moves if self.space.has_sample(move)] if self.space.scope.expected else []

    def expected(self, state: State) -> list[Term]:
        goals, is_move = self.compiler.expectation, self.agent.program.signature.fitter(self._user_moves)
        try:
            found = dict.fromkeys(one["Move"] for one in self.compiler.find(goals, state, {})) if goals else {}
            # A theory cannot list the values of an open sort, but it can test those of the scope.
            found |= dict.fromkeys(move for move in self._sampled if self.compiler.expects(move, state))
        except FAULTS as error:
            raise located(error, self.compiler) from None
        return [move for move in found if self.space.is_inside(move) and is_move(move)]

    def inputs(self, state: State) -> list[Input]:
        if not self.space.scope.expected:
            return self._inputs(None)
        # Nobody expects a "quit", and without it most goals would be out of reach.
        return self._inputs(tuple(dict.fromkeys([*self.expected(state), *self.space.terms(self._user_moves, 0)])))
