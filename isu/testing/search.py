"""Exhaustive search, breadth first, so that the first dialogue found to break a property is a shortest one."""

import gc
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from typing import Any

from attrs import Factory, frozen
from pyrsistent import pvector

from isu.agent import Agent
from isu.analysis import modes
from isu.model.display import Displayed
from isu.model.state import RANDOM, State
from isu.syntax import tree
from isu.testing.bounds import BoundError, Bounds, Meter
from isu.testing.faults import Fault, Step, diagnose, replay
from isu.testing.scope import Input, Scope, Space
from isu.testing.stepper import STUMBLES, Stepper
from isu.testing.symmetry import OrderSeenError, Symmetry, WatchingCompiler, interchangeable

Progress = Callable[[str], object]
_FIRST_LOOK = 20_000  # turns, after which a search that is not over looks for a dead end
_OVERWRITTEN = ("LATEST_SPEAKER", "LATEST_MOVES", "SCORE", "INPUT")  # by the engine, before any rule can read them


@frozen(eq=False, repr=False)
class Verdict(Displayed):
    """What a search or a fuzzing found. `stopped` names the bound that ended it, if the scope was not exhausted."""

    faults: Sequence[Fault]
    states: int | None  # which fuzzing does not keep
    transitions: int
    scope: str
    stopped: str | None = None
    depth: int = 0  # every dialogue of this many turns was tried
    properties: Sequence[str] = ()
    unfired: Sequence[str] = ()
    notes: Sequence[str] = Factory(list)

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def complete(self) -> bool:
        return self.stopped is None

    def __repr__(self) -> str:
        return str(self)


class Search:
    def __init__(
        self, agent: Agent, space: Space, meter: Meter, symmetry: Symmetry | None = None, reduce: bool = True
    ) -> None:
        self.agent, self.space, self._meter, self.symmetry = agent, space, meter, symmetry
        self.stepper = Stepper(agent, space, WatchingCompiler(agent, symmetry) if symmetry else None)
        slots, observed = agent.program.layout.slots, _observed(agent)
        self._dead = [slots[name][0] for name in _OVERWRITTEN if reduce and name in slots and name not in observed]
        self._blank = agent.program.layout.blank(0)
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._pool: dict[Any, Any] = {}  # equal containers are kept once
        self.keys: list[tuple[Any, ...]] = []
        self._parents, self._steps = array("i"), list[Step]()
        self._edges, self._edge_ends = array("i"), array("q")  # the successors of each state that was expanded
        self.reaching: dict[str, list[int]] = {name: [] for name in self.stepper.goals}
        self.faults: dict[str, Fault] = {}
        self._progress: Progress = id
        self.transitions = self.depth = self._reports = 0

    @property
    def expanded(self) -> int:
        return len(self._edge_ends)

    def state(self, number: int) -> State:
        return State(self.agent.program.layout, pvector(self.keys[number]))

    def path(self, number: int) -> list[Step]:
        steps = []
        while number >= 0:
            steps.append(self._steps[number])
            number = self._parents[number]
        return steps[::-1]

    def admit(self, state: State, parent: int, said: Input | None) -> int:
        """The state's number. A new one is checked, and joins the queue."""
        slots = state.slots.tolist()
        for index in self._dead:
            slots[index] = self._blank[index]
        key = tuple(slots)
        name = self.symmetry.canonical(key) if self.symmetry else key
        if (number := self._numbers.get(name)) is None:
            pool, before = self._pool.setdefault, self.keys[parent] if parent >= 0 else self._blank
            pooled = tuple([held if held is old else pool(held, held) for held, old in zip(key, before, strict=True)])
            number = self._numbers[name if self.symmetry else pooled] = len(self.keys)
            self.keys.append(pooled)
            self._parents.append(parent)
            self._steps.append(Step(said, tuple(self.stepper.trail.picks)))
            if self.stepper.breaks_invariant(state):
                self._report(parent, said)
            for goal, holds in self.stepper.goals.items():
                if holds(state):
                    self.reaching[goal].append(number)
        return number

    def _report(self, parent: int, said: Input | None) -> None:
        self._reports += 1  # most are the same fault again, and each takes a replay
        steps = [*self.path(parent), Step(said, tuple(self.stepper.trail.picks))]
        for fault in diagnose(self.agent, self.space, steps) if self._reports < 50 or not self.faults else ():
            self.faults.setdefault(fault.name, fault)

    def expand(self, number: int) -> None:
        """Take every turn from a state; from -1, the opening."""
        stepper, admit, successors = self.stepper, self.admit, set()
        state, run, trail, prepare = (
            self.state(number) if number >= 0 else None,
            stepper.run,
            stepper.trail,
            stepper.prepare,
        )
        inputs: Sequence[Input | None] = (
            [None] if not state else () if stepper.machine.is_done(state) else stepper.inputs(state)
        )
        for said in inputs:
            prepared = prepare(said) if said else ()
            while True:
                self.transitions += 1
                if not self.transitions & 255:  # a single turn can have more branches than there is time for
                    self._check()
                    self._progress(f"{len(self.keys):,} states, turn {self.depth + 1}")
                try:
                    successors.add(admit(run(state, prepared)[0], number, said))
                except STUMBLES:
                    self._report(number, said)
                if not (trail.picks and trail.advance()):
                    break
        if number >= 0:
            self._edges.extend(successors)
            self._edge_ends.append(len(self._edges))

    def run(self, is_over: Callable[[], object] = bool, progress: Progress = id) -> str | None:
        """Expand states in their order, from the opening if there is none yet. Gives what stopped it, if anything."""
        was_collecting, self._progress = gc.isenabled(), progress
        gc.disable()  # the states make no cycles, and each sweep would visit them all
        try:
            if not self.keys:
                self.expand(-1)
            level_end = len(self.keys)
            while (number := self.expanded) < len(self.keys):
                if number == level_end:
                    self.depth, level_end = self.depth + 1, len(self.keys)
                if self.faults or is_over():
                    return "the first fault"
                self._check()
                self.expand(number)
        except BoundError as bound:
            return str(bound)
        except KeyboardInterrupt:
            return "an interruption"
        except MemoryError:
            self._numbers.clear()
            return "a lack of memory"
        finally:
            if was_collecting:
                gc.enable()
        return "the first fault" if self.faults else None

    def _check(self) -> None:
        self._meter.check(self.depth, len(self.keys), self._megabytes())

    def _megabytes(self) -> float:
        """An estimate, which needs nothing of the operating system."""
        per_state = (250 + 8 * len(self._blank)) * (3 if self.symmetry else 1)
        return (len(self.keys) * per_state + len(self._pool) * 500 + len(self._edges) * 12) / 1e6

    def dead_end(self, goal: str) -> int | None:
        """The first state from which the goal cannot be reached. One that was not expanded gets the benefit."""
        expanded = self.expanded
        sources: defaultdict[int, array[int]] = defaultdict(lambda: array("i"))
        for number in range(expanded):
            for target in self._edges[self._edge_ends[number - 1] if number else 0 : self._edge_ends[number]]:
                sources[min(target, expanded)].append(number)  # all the unexpanded states count as one
        todo, alive = [*(n for n in self.reaching[goal] if n < expanded), expanded], bytearray(expanded + 1)
        while todo:
            if not alive[number := todo.pop()]:
                alive[number] = True
                todo += sources.get(number, ())
        return None if all(alive) else alive.index(0)


def _observed(agent: Agent) -> set[str]:
    """The names in whatever looks at a state between turns."""
    theory = agent.program.theory
    goals = [goal for claim in theory.properties.values() for goal in claim.given + claim.then]
    called = {("expected", 1), *(node.key for node in tree.walk(*goals) if isinstance(node, tree.Call))}
    for key in called.union(*(modes.callees(key, theory.definitions) for key in called)):
        goals += [goal for clause in theory.definitions.get(key, ()) for goal in clause.body]
    return set(tree.variables(*goals))


def verify(
    agent: Agent, scope: Scope | None = None, bounds: Bounds | None = None, reduce: bool = True, progress: Progress = id
) -> Verdict:
    """Check invariants, contracts and goals in every state of the scope."""
    space, meter = Space(agent.program, scope or Scope()), Meter(bounds or Bounds())
    groups = interchangeable(agent, space) if reduce and not space.scope.expected else []
    with suppress(OrderSeenError):
        return _verdict(Search(agent, space, meter, Symmetry(groups) if groups else None, reduce), progress)
    return _verdict(Search(agent, space, meter, None, reduce), progress)


def _verdict(search: Search, progress: Progress) -> Verdict:
    agent = search.agent
    due = _FIRST_LOOK

    def has_dead_end() -> bool:
        """Looked for ever more seldom, since each look takes in the whole graph."""
        nonlocal due
        if search.transitions < due:
            return False
        due = 4 * search.transitions
        return any(search.dead_end(goal) is not None for goal in search.reaching)

    stopped = search.run(has_dead_end, progress)
    faults = list(search.faults.values())
    for goal in search.reaching if not faults and stopped != "a lack of memory" else ():
        if (number := search.dead_end(goal)) is not None:
            exchanges, _ = replay(agent, search.space, search.path(number))
            faults.append(Fault(agent, goal, exchanges, goal=goal, scope=search.space.scope))
    groups = search.symmetry.groups if search.symmetry else ()
    notes = [f"states that differ by swapping {', '.join(map(str, group))} count as one" for group in groups]
    if stopped and search.reaching and not faults:
        notes.append("a goal counts as reachable from every state where the search stopped")
    fired, size = search.stepper.compiler.fired, len(search.keys)
    names, idle = claimed(agent, fired), unfired(agent, fired)
    return Verdict(faults, size, search.transitions, str(search.space), stopped, search.depth, names, idle, notes)


def unfired(agent: Agent, fired: Container[str]) -> list[str]:
    return [rule.name.name for rule in agent.theory.own_first if rule.name.name not in fired]


def claimed(agent: Agent, fired: Container[str], goals: bool = True) -> list[str]:
    """What has been put to the test."""
    theory = agent.program.theory
    names = [name for name, claim in theory.properties.items() if goals or claim.then]
    return names + [f"the POST of {name}" for name, rule in theory.rules.items() if rule.post and name in fired]


class _Looking(Search):
    """A search for a goal goes past faults, which are not what it was asked about."""

    def _report(self, parent: int, said: Input | None) -> None:
        pass


def is_reachable(agent: Agent, state: State, goal: str, scope: Scope) -> tuple[bool | None, str]:
    """Does some dialogue in a scope lead from a state to the goal? None if a bound stops the search."""
    search = _Looking(agent, Space(agent.program, scope), Meter(Bounds(states=200_000)))
    search.admit(State(state.layout, state.slots.set(RANDOM, 0)), -1, None)
    stopped = search.run(lambda: search.reaching[goal])
    return True if search.reaching[goal] else None if stopped else False, stopped or str(search.space)
