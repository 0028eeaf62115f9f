"""The shortest dialogue on which two theories say different things."""

from collections import deque
from collections.abc import Callable, Sequence

from attrs import frozen

from isu.agent import Agent
from isu.errors import Error
from isu.model.display import Displayed
from isu.model.state import State
from isu.model.terms import Term, string
from isu.testing.bounds import BoundError, Bounds, Meter
from isu.testing.faults import Step, replay
from isu.testing.recording import Exchange
from isu.testing.scope import Input, Scope, Space
from isu.testing.search import Progress
from isu.testing.stepper import CheckingCompiler, Stepper

# Without a selector, choose takes the first option, and that is how a theory is heard to behave.
DOORS = frozenset({"random"})
ENDED = string("the dialogue has ended")
Side = dict[State | None, tuple[Step, ...]]  # the states that a theory can be in after one dialogue, and the ways there
Reply = tuple[Term, ...] | None  # None for a turn that ends in an error


@frozen(eq=False, repr=False)
class Comparison(Displayed):
    """`dialogues` has the same user turns under each theory, the last with different replies; or it is empty."""

    agents: Sequence[Agent]
    dialogues: Sequence[tuple[Sequence[Exchange], Error | None]]
    states: int
    scope: str
    stopped: str | None
    depth: int

    def __repr__(self) -> str:
        return str(self)


class Speaking(CheckingCompiler):
    """Only what is said counts here, not whether a contract holds."""

    checks_contracts = False


def _replies(stepper: Stepper, side: Side, said: Input | None, check: Callable[[], None]) -> dict[Reply, Side]:
    replies: dict[Reply, Side] = {}
    for state, steps in side.items():
        for picks, result in stepper.branches(state, said):
            check()
            ending = [] if not result or not stepper.machine.is_done(result[0]) else [ENDED]
            reply = (*result[1], *ending) if result else None
            replies.setdefault(reply, {}).setdefault(result[0] if result else None, (*steps, Step(said, picks)))
    return replies


def _inputs(steppers: Sequence[Stepper], sides: Sequence[Side]) -> list[Input]:
    """What either theory's scope has, as far as both can take it."""
    offered = [said for one, side in zip(steppers, sides, strict=True) for s in side if s for said in one.inputs(s)]
    tests = [one.agent.program.signature.fitter(one.agent.program.user_moves) for one in steppers]
    return [said for said in dict.fromkeys(offered) if all(test(move) for test in tests for move in said.moves)]


def compare(
    one: Agent, other: Agent, scope: Scope | None = None, bounds: Bounds | None = None, progress: Progress = id
) -> Comparison:
    agents, meter, scope = (one, other), Meter(bounds or Bounds()), scope or Scope()
    spaces = (Space(one.program, scope, other.program), Space(other.program, scope, one.program))
    steppers = [Stepper(agent, space, Speaking(agent, DOORS)) for agent, space in zip(agents, spaces, strict=True)]
    start: Side = {None: ()}
    queue, seen, turns, stopped = deque([((start, start), -1)]), set[object](), 0, None

    def check() -> None:
        meter.check(turns, len(seen), len(seen) / 150)

    try:
        while queue:
            sides, turns = queue.popleft()
            progress(f"{len(seen):,} states, turn {turns + 1}")
            inputs: Sequence[Input | None] = [None] if turns < 0 else _inputs(steppers, sides)
            for said in inputs:
                replies = [_replies(stepper, side, said, check) for stepper, side in zip(steppers, sides, strict=True)]
                if replies[0].keys() != replies[1].keys():
                    dialogues = [_shown(steppers[i], replies[i], replies[1 - i]) for i in (0, 1)]
                    return Comparison(agents, dialogues, len(seen), _described(spaces[1]), None, max(turns, 0))
                for reply, side in replies[0].items():
                    pair = (side, replies[1][reply])
                    if reply is not None and ENDED not in reply and (key := tuple(map(frozenset, pair))) not in seen:
                        seen.add(key)
                        queue.append((pair, turns + 1))
    except BoundError as bound:
        stopped = str(bound)
    except KeyboardInterrupt:
        stopped = "an interruption"
    return Comparison(agents, (), len(seen), _described(spaces[1]), stopped, max(turns, 0))


def _described(space: Space) -> str:
    return f"{space}, as far as both theories have such moves".replace("every choice", "every draw")


def _shown(stepper: Stepper, own: dict[Reply, Side], others: dict[Reply, Side]) -> tuple[list[Exchange], Error | None]:
    side = own[next((reply for reply in own if reply not in others), next(iter(own)))]
    return replay(stepper.agent, stepper.space, next(iter(side.values())), DOORS)
