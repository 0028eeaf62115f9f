"""Breadth-first search for a state in which a goal holds."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from isu.agent import Agent
from isu.engine.run import Choice, Option
from isu.errors import Error
from isu.model.state import RANDOM, State
from isu.model.terms import Term
from isu.syntax import tree
from isu.turn import Turn

MOVE_DEPTH, MOST_TURNS = 4, 200_000
_BRANCHING = frozenset({"choose", "random"})


def branches(agent: Agent, act: Callable[..., Turn], *args: object) -> Iterator[Turn]:
    """The turn for every way in which `choose` and `random` could go."""
    path: list[int] = []  # the picks to make; at any further choice, the first option
    widths: list[int] = []

    def follow(choice: Choice) -> Option:
        widths.append(len(choice.options))
        path.extend([0] * (len(widths) - len(path)))
        return choice.options[path[len(widths) - 1]]

    explorer = agent.with_selector(follow, _BRANCHING)
    while True:
        widths.clear()
        yield act(explorer, *args)
        while path and path[-1] + 1 == widths[len(path) - 1]:
            path.pop()
        if not path:
            return
        path[-1] += 1


def is_reachable(agent: Agent, turn: Turn, goal: tree.Property) -> bool:
    """Does some dialogue from here, with one move or silence a turn, lead to a state where the goal holds?"""
    program = agent.program
    terms = islice(program.signature.terms(program.user_moves, MOVE_DEPTH), MOST_TURNS)
    inputs = [(), *((move,) for move in dict.fromkeys(terms))]
    frontier, seen, budget = deque([turn]), set[State](), MOST_TURNS
    if not turn.request and turn.solutions(goal.given):
        return True
    while frontier:
        for following in _successors(agent, frontier.popleft(), inputs):
            if (budget := budget - 1) < 0:
                raise Error(f"{MOST_TURNS:,} turns of search did not settle whether {goal.name.name} can be reached")
            if (key := State(program.layout, following.state.slots.set(RANDOM, 0))) not in seen:
                if not following.request and following.solutions(goal.given):
                    return True
                seen.add(key)
                frontier.append(following)
    return False


def _successors(agent: Agent, turn: Turn, inputs: list[tuple[Term, ...]]) -> Iterator[Turn]:
    program = agent.program
    if turn.request:
        outcomes = program.ontology.outcomes_of(turn.request) or program.element("RESULTS")
        for outcome in program.signature.terms(outcomes, MOVE_DEPTH):
            yield from branches(agent, Agent.resume, turn.state, outcome)
    elif not turn.done:
        for moves in inputs:
            yield from branches(agent, Agent.step, turn.state, moves)
