"""The turn: a pure function from a state and an input to the next state and the system's moves."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from typing import TypeAlias

from pyrsistent import pvector

from isu import limits
from isu.analysis.ontology import action_of
from isu.engine.compiler import Compiler
from isu.engine.run import Run
from isu.engine.work import BUDGETS, STEPS, Work
from isu.errors import Error, clipped
from isu.model.containers import EMPTY, GROWTH, Members
from isu.model.state import AT_END, BEFORE_SELECT, PAUSE, State
from isu.model.terms import QUIT, SYS, USR, Term, listed
from isu.model.types import Container, a
from isu.syntax import tree

Result: TypeAlias = tuple[State, Sequence[Term]]
Algorithm: TypeAlias = Callable[[Work], bool]

# The stages of a turn.
START, HEAR, RESUME, SELECT, SPEAK = (
    "start",
    "update after the user's turn",
    "resume",
    "select",
    "update after the system's turn",
)
SPOKEN = "the system's turn"  # the change by which its moves become the latest


class Machine:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler, self.program, self.layout = compiler, compiler.program, compiler.program.layout
        slots = {path: index for path, (index, _) in self.layout.slots.items()}
        self._speaker, self._latest, self._next = (slots["LATEST_SPEAKER"], slots["LATEST_MOVES"], slots["NEXT_MOVES"])
        # 0 stands for a field that the theory does without: no field has that slot.
        self.score, self.input, self._status, self._requests = (
            slots.get(name, 0) for name in ("SCORE", "INPUT", "PROGRAM_STATE", "REQUESTS")
        )
        latest, following = self.layout.slots["LATEST_MOVES"][1], self.layout.slots["NEXT_MOVES"][1]
        self._as_latest = self.compiler.guard(latest, for_slot=True)
        self._same_moves = latest == following
        self._fitter = cache(lambda field: self.program.signature.fitter(self.program.element(field)))
        self._entry = cache(compiler.entry)
        self.accept = lru_cache(maxsize=1024)(self._accept)

    @cached_property
    def _fast(self) -> tuple[Algorithm, Algorithm]:
        return self.compiler.entry("update", False), self.compiler.entry("select", False)

    @cached_property
    def _inits(self) -> list[tuple[tree.Init, Algorithm]]:
        load, action = self.compiler.module.load, self.compiler.action
        return [(init, load(action(init.effects, []))) for init in self.program.theory.inits]

    def _accept(self, moves: tuple[Term, ...]) -> Members:
        """The user's moves as `LATEST_MOVES` holds them."""
        if len(moves) > limits.MOVES_PER_TURN:
            raise Error(f"a turn can have at most {limits.MOVES_PER_TURN} moves, and this has {len(moves):,}")
        for move in moves:
            self.program.require_move(move)
        members: Members = self._as_latest(listed(moves))
        return members

    def is_done(self, state: State) -> bool:
        return bool(self._status) and state.slots[self._status] is QUIT

    def request(self, state: State) -> Term | None:
        request: Term | None = state.slots[self._requests][0] if state.slots[PAUSE] else None
        return request

    def start(self, run: Run | None, seed: int, facts: Sequence[Term]) -> Result:
        s = [*self.layout.blank(seed), *BUDGETS, run]
        if run:
            run.stage = START
        if facts and "FACTS" not in self.layout.slots:
            cause = f"the theory {self.program.theory.name} has no field to take facts"
            raise Error(cause, fix="add FACTS: SET(PROP) to its state")
        for fact in facts:
            self._put(s, run, "FACTS", fact)
        for init, act in self._inits:
            run.change(s, "INIT", init.span, {}, act) if run else act(s)
        return self._reply(s, run)

    def step(self, run: Run | None, state: State, moves: Members, score: Term, words: Term | None) -> Result:
        s = state.slots.tolist()
        if s[PAUSE]:
            raise Error(f"the dialogue is waiting for the outcome of {self.request(state)}", fix="resume it first")
        if s[self._status] is QUIT:
            raise Error("the dialogue has ended", fix="start a new one")
        s += BUDGETS
        s.append(run)
        s[self._speaker], s[self._latest] = USR, moves
        if self.score:
            s[self.score] = score
        if self.input:
            s[self.input] = words
        if run:
            self._enter(s, run, HEAR, "update", "the user's turn", state)
        else:
            self._fast[0](s)
        return self._reply(s, run)

    def resume(self, run: Run | None, state: State, outcome: Term) -> Result:
        if not (request := self.request(state)):
            raise Error("the dialogue is not waiting for an action")
        declared = self.program.ontology.outcomes_of(request)
        if declared and not self.program.signature.fit(declared, outcome):
            raise Error(f"{clipped(outcome)} is not an outcome of {action_of(request)[0]}", fix=f"it can be {declared}")
        s: Work = [*state.slots, *BUDGETS, run]
        pause, s[PAUSE], s[self._requests] = s[PAUSE], None, s[self._requests][1:]
        self._put(s, None, "RESULTS", outcome)
        self._enter(s, run, RESUME, "resume", "the action's outcome", state)
        return self._reply(s, run) if pause == BEFORE_SELECT else self._finish(s, AT_END, ())

    def _reply(self, s: Work, run: Run | None) -> Result:
        if self._requests and s[self._requests]:
            return self._finish(s, BEFORE_SELECT, ())
        update, select = self._fast
        if run:
            self._enter(s, run, SELECT, "select")
        else:
            select(s)
        if said := s[self._next]:
            before = run.state(s) if run else None
            s[self._latest] = said if self._same_moves else self._as_latest(listed(said))
            s[self._speaker], s[self._next] = SYS, EMPTY
            if run:
                self._enter(s, run, SPEAK, "update", SPOKEN, before)
            else:
                update(s)
        return self._finish(s, AT_END, said)

    def _finish(self, s: Work, pause: str, said: Sequence[Term]) -> Result:
        if self._requests and s[self._requests]:
            s[PAUSE] = pause
        del s[STEPS:]
        return State(self.layout, pvector(s)), said

    def _enter(
        self, s: Work, run: Run | None, stage: str, entry: str, cause: str = "", before: State | None = None
    ) -> None:
        """Run an algorithm, noting first what the engine changed since `before`."""
        if run:
            run.stage = stage
            run.note(s, cause, before)
        self._entry(entry, bool(run and run.probed))(s)

    def _put(self, s: Work, run: Run | None, field: str, term: Term) -> None:
        (index, held), before = self.layout.slots[field], run.state(s) if run else None
        if not (fitted := self._fitter(field)(term)):
            raise Error(f"{clipped(term)} cannot go into {field}, which is {a(held)}")
        s[index] = GROWTH[held.kind][1](s[index], fitted) if isinstance(held, Container) else fitted
        if run:
            run.note(s, "the caller", before)
