"""Random dialogues, steered toward what has not happened yet, and cut down when one breaks a property."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from isu.agent import Agent
from isu.model.state import State
from isu.testing.faults import Step, diagnose, replay
from isu.testing.scope import UNKNOWN_WORDS, Input, Scope, Space
from isu.testing.search import Progress, Verdict, claimed, unfired
from isu.testing.spread import Workers, spread
from isu.testing.stepper import STUMBLES, Stepper
from isu.testing.walks import by_shape

TURNS = 20_000
_LONGEST, _RUN = 60, 8  # turns in a dialogue; and in one go, from a state worth going on from
_WIDE = Scope(individuals=4, samples=2)


class Fuzzer:
    def __init__(self, agent: Agent, seed: int | str, stepper: Stepper | None = None) -> None:
        self.agent, self.random = agent, Random(seed)
        self.stepper = stepper or Stepper(agent, Space(agent.program, _WIDE))
        self.space = self.stepper.space
        self.fired: dict[str, int] = {}
        self._shapes = by_shape(self.space.moves)

    def input(self, state: State) -> Input:
        random = self.random
        if random.random() < 0.04 and "INPUT" in self.agent.program.layout.slots:
            return random.choice((Input(words=UNKNOWN_WORDS), Input(score=0, words=None)))
        try:
            expected = by_shape(self.stepper.expected(state))
        except STUMBLES:
            expected = []
        pools = [expected if expected and random.random() < 0.6 else self._shapes for _ in range(3)]
        count = random.choice((0, 1, 1, 1, 1, 1, 1, 2, 2, 3))
        moves = tuple(random.choice(random.choice(pool)) for pool in pools[:count] if pool)
        if not moves or random.random() > 0.3 or "SCORE" not in self.agent.program.layout.slots:
            return Input(moves)
        # A theory that computes with the confidence has bands that its numbers do not show.
        return Input(moves, random.choice(self.space.scores) if random.random() < 0.7 else round(random.random(), 2))

    def turns(self, budget: int) -> Iterator[tuple[tuple[Step, ...], State | None]]:
        """Dialogues as they grow, each with its last state, or None where a turn stumbled or broke an invariant.

        A state is kept to go on from when its turn fired a set of rules that no turn had before. Those whose
        rules are rarest are taken up most often.
        """
        stepper, random, fired = self.stepper, self.random, self.stepper.compiler.fired
        kept: list[tuple[tuple[Step, ...], State, frozenset[str]]] = []
        seen: set[tuple[frozenset[str], frozenset[str]]] = set()
        state: State | None = None
        steps, last = tuple[Step, ...](), frozenset[str]()
        for count in range(budget):
            if not state or count % _RUN == 0 or len(steps) > _LONGEST or stepper.machine.is_done(state):
                rivals = random.choices(kept, k=3) if kept and random.random() < 0.9 else []
                steps, state, last = min(rivals, key=lambda one: self._commonness(one[2]), default=((), None, last))
            said = self.input(state) if state else None
            stepper.trail.follow(())
            stepper.trail.beyond = lambda width: random.randrange(width) if random.random() < 0.5 else 0
            fired.clear()
            state = self.take(state, said)
            steps, rules = (*steps, Step(said, tuple(stepper.trail.picks))), frozenset(fired)
            for name in rules:
                self.fired[name] = self.fired.get(name, 0) + 1
            yield steps, state
            if state and (last, rules) not in seen and not stepper.machine.is_done(state):
                seen.add((last, rules))
                kept.append((steps, state, rules))
            last = rules

    def _commonness(self, rules: frozenset[str]) -> int:
        return min(map(self.fired.__getitem__, rules), default=1 << 30)

    def take(self, state: State | None, said: Input | None) -> State | None:
        with suppress(*STUMBLES):
            state = self.stepper.run(state, self.stepper.prepare(said) if said else ())[0]
            return None if self.stepper.breaks_invariant(state) else state
        return None

    def failing_part(self, steps: Sequence[Step]) -> Sequence[Step] | None:
        """The steps up to the first that goes wrong, if one does."""
        state, self.stepper.trail.beyond = None, lambda _: 0
        for index, step in enumerate(steps):
            if state and self.stepper.machine.is_done(state):
                break
            self.stepper.trail.follow(step.picks)
            if not (state := self.take(state, step.said)):
                return steps[: index + 1]
        return None

    def shrunk(self, steps: Sequence[Step], name: str, rule: str | None) -> Sequence[Step]:
        """Fewer and simpler steps that break the same property, through the same `rule` if one is given."""

        def still_fails(candidate: Sequence[Step]) -> Sequence[Step] | None:
            faults = diagnose(self.agent, self.space, part) if (part := self.failing_part(candidate)) else ()
            return part if any(fault.name == name and rule in (None, fault.rule) for fault in faults) else None

        return shrink(steps, still_fails)


def firing_states(agent: Agent, rule: str, most: int = 20) -> list[State]:
    """States in which a rule fired, in random dialogues."""
    fuzzer = Fuzzer(agent, 0)
    dialogues = (steps for steps, state in fuzzer.turns(TURNS) if state and rule in fuzzer.stepper.compiler.fired)
    turns = [turn for steps in islice(dialogues, most) for turn in replay(agent, fuzzer.space, steps)[0][-1].turns]
    return [firing.before for turn in turns for firing in turn.trace if firing.name == rule]


def shrink(steps: Sequence[Step], attempt: Callable[[Sequence[Step]], Sequence[Step] | None]) -> Sequence[Step]:
    """Simplify for as long as `attempt` gives back steps that still show the thing."""
    while simpler := next(filter(None, map(attempt, _simpler(steps))), None):
        steps = simpler
    return steps


def _simpler(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    for width in (8, 4, 2, 1):
        yield from ([*steps[:start], *steps[start + width :]] for start in range(1, len(steps) - width + 1))
    for index, (said, picks) in enumerate(steps):
        variants = [Step(said, picks[:-1])] if picks else []
        if said:
            fewer = (said.moves[:i] + said.moves[i + 1 :] for i in range(len(said.moves)))
            inputs = [said._replace(moves=moves) for moves in fewer] + [Input(said.moves)] * (said != Input(said.moves))
            variants += [Step(one, picks) for one in inputs]
        yield from ([*steps[:index], variant, *steps[index + 1 :]] for variant in variants)


def _shard(
    agent: Agent, turns: int, seed: int | str, rule: str | None, progress: Callable[[int], object]
) -> tuple[dict[str, Sequence[Step]], int, set[str], str | None]:
    """The steps to each fault, the turns taken, the rules that fired, and what stopped it early."""
    fuzzer, faults, taken, repeats, stopped = Fuzzer(agent, seed), dict[str, Sequence[Step]](), 0, 0, None
    try:
        for taken, (steps, state) in enumerate(fuzzer.turns(turns), 1):
            if taken % 500 == 0:
                progress(taken)
            for fault in () if state else diagnose(agent, fuzzer.space, steps):
                if fault.name not in faults and rule in (None, fault.rule):
                    faults[fault.name] = fuzzer.shrunk(steps, fault.name, rule)
                repeats += 20 if fault.error else 1  # a turn that spends its budget is slow
            if repeats > (200 if faults else 2_000):
                stopped = "finding the same faults again and again"
                break
    except KeyboardInterrupt:
        stopped = "an interruption"
    return faults, taken, set(fuzzer.fired), stopped


def fuzz(
    agent: Agent,
    turns: int = TURNS,
    seed: int = 0,
    rule: str | None = None,
    progress: Progress = id,
    workers: Workers = 1,
) -> Verdict:
    """Check invariants and contracts in random dialogues. With a `rule`, only faults of its making count.

    The budget is cut into independent runs in the same way for any number of workers.
    """
    found, taken, fired, stopped = dict[str, Sequence[Step]](), 0, set[str](), None

    def report(more: int) -> None:
        progress(f"{taken + more:,} of {turns:,} turns")

    jobs = [
        (agent, min(TURNS, turns - start), f"{seed} {start}" if start else seed, rule, report if workers == 1 else id)
        for start in range(0, turns, TURNS)
    ]
    try:
        for faults, count, rules, stopped in spread(_shard, jobs, workers):
            found, taken, fired = faults | found, taken + count, fired | rules
            if stopped:
                break
            report(0)
    except KeyboardInterrupt:
        stopped = "an interruption"
    space = Space(agent.program, _WIDE)
    reports = [one for name, steps in found.items() for one in diagnose(agent, space, steps) if one.name == name]
    scope = f"random dialogues with up to 3 moves a turn, from seed {seed}"
    stopped = stopped or f"its budget of {turns:,} turns"
    return Verdict(reports, None, taken, scope, stopped, 0, claimed(agent, fired, False), unfired(agent, fired))
