"""Damages a theory in small ways, to see which damage its dialogues and properties would not notice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Literal

from attrs import evolve, frozen

from isu.agent import Agent
from isu.analysis.report import Report
from isu.analysis.rules import Checker
from isu.analysis.theory import Theory
from isu.errors import Error
from isu.model.display import Displayed
from isu.model.state import State
from isu.syntax import tree
from isu.syntax.printer import written
from isu.syntax.transcript import Dialogue
from isu.testing.comparison import DOORS, Speaking
from isu.testing.coverage import place
from isu.testing.faults import Step, replay
from isu.testing.fuzzing import Fuzzer, shrink
from isu.testing.recording import Exchange
from isu.testing.search import Progress
from isu.testing.stepper import STUMBLES, Stepper
from isu.testing.transcripts import Suite, run_dialogue

TURNS = 3_000  # of random dialogue, for each mutant that the transcripts miss


@frozen(eq=False)
class Mutant:
    """A rule without the condition or effect at `index`, or swapped with the next rule, `other`."""

    rule: tree.Rule
    kind: Literal["condition", "effect", "swap"]
    index: int = 0
    other: tree.Rule | None = None

    def __str__(self) -> str:
        if self.other:
            return f"{place(self.rule)} after {self.other.name.name}"
        part = (self.rule.pre if self.kind == "condition" else self.rule.effects)[self.index]
        text = " ".join(part.span.text.split()) if isinstance(part, tree.Guarded) else written(part)
        return f"{place(self.rule)} without the {self.kind} {text}{')' * (text.count('(') - text.count(')'))}"

    def applied(self, theory: Theory) -> Theory | None:
        """None if the theory does not have the rule, or the two side by side."""
        rule = theory.rules.get(name := self.rule.name.name)
        if not rule or place(rule) != place(self.rule):
            return None
        if self.other:
            pair, classes = [name, self.other.name.name], {key: [*names] for key, names in theory.classes.items()}
            for names in classes.values():
                if name in names and names[(at := names.index(name)) : at + 2] == pair:
                    names[at : at + 2] = pair[::-1]
            return evolve(theory, classes=classes) if classes != theory.classes else None
        field = "pre" if self.kind == "condition" else "effects"
        parts = getattr(rule, field)
        mutated = evolve(rule, **{field: parts[: self.index] + parts[self.index + 1 :]})
        return evolve(theory, rules=theory.rules | {name: mutated})


@frozen(eq=False)
class Fate:
    """`example` is a dialogue of the real theory on which a missed mutant says something else."""

    mutant: Mutant
    verdict: Literal["caught by a dialogue", "caught by a property", "missed", "no difference found"]
    agent: Agent | None = None
    example: Sequence[Exchange] = ()


@frozen(eq=False, repr=False)
class Census(Displayed):
    fates: Sequence[Fate]
    is_finished: bool

    def count(self, *verdicts: str) -> int:
        return sum(fate.verdict.startswith(verdicts) for fate in self.fates)

    def __repr__(self) -> str:
        return str(self)


def mutants(theory: Theory) -> Iterator[Mutant]:
    for rule in theory.rules.values():
        yield from (Mutant(rule, "condition", index) for index in range(len(rule.pre)))
        yield from (Mutant(rule, "effect", index) for index in range(len(rule.effects)))
    for names in theory.classes.values():
        yield from (Mutant(theory.rules[one], "swap", other=theory.rules[other]) for one, other in pairwise(names))


def _mutated(agent: Agent, mutant: Mutant) -> Agent | None:
    """None where the mutant does not apply, or would not load because a variable has lost its value."""
    if not (theory := mutant.applied(agent.program.theory)):
        return None
    Checker(agent.program.ontology, report := Report()).rule(theory.rules[mutant.rule.name.name])
    return None if report.errors else agent.with_theory(theory)


class Laboratory:
    def __init__(self, suites: Sequence[Suite], turns: int, seed: int) -> None:
        self.suites, self._turns, self._seed = suites, turns, seed
        self._fired: dict[int, set[str]] = {}  # by the identity of a dialogue
        self._baseline = cache(self._walk)
        for suite in suites:
            for dialogue in suite.transcript.dialogues:
                self._learn(suite, dialogue)

    def _learn(self, suite: Suite, dialogue: Dialogue) -> None:
        fired = self._fired[id(dialogue)] = set[str]()
        if failure := run_dialogue(suite, dialogue, lambda turn: fired.update(firing.name for firing in turn.trace)):
            raise Error(
                "a dialogue fails before any mutation", failure.fault.place, "mend it first: isu test shows how"
            )

    def fate(self, mutant: Mutant) -> Fate | None:
        name = mutant.rule.name.name
        pairs = [(suite, agent) for suite in self.suites if (agent := _mutated(suite.agent, mutant))]
        runs = [(suite, agent, dialogue) for suite, agent in pairs for dialogue in suite.transcript.dialogues]
        # Only a dropped condition can matter where the rule did not fire.
        for suite, agent, dialogue in sorted(runs, key=lambda run: name not in self._fired[id(run[2])]):
            could_matter = mutant.kind == "condition" or name in self._fired[id(dialogue)]
            if could_matter and run_dialogue(evolve(suite, agent=agent), dialogue):
                return Fate(mutant, "caught by a dialogue")
        settings = {
            (suite.agent.loaded.domain_path.resolve(), suite.agent.program.theory.name): (suite, agent)
            for suite, agent in pairs
        }
        fates = [self._explored(mutant, suite.agent, agent) for suite, agent in settings.values()]
        return min(fates, key=lambda fate: (fate.verdict[0] != "c", not fate.example, len(fate.example)), default=None)

    def _walk(self, agent: Agent) -> tuple[Fuzzer, Stepper, list[Sequence[Step]]]:
        """The real theory's fuzzer, its stepper for comparing, and some dialogues in which no selector has a say."""
        checking = Fuzzer(agent, self._seed)
        speaking = Stepper(agent, checking.space, Speaking(agent, DOORS))
        grown = [steps for steps, state in Fuzzer(agent, self._seed, speaking).turns(self._turns) if state]
        speaking.trail.beyond = lambda _: 0
        return checking, speaking, [one for one, later in pairwise([*grown, ()]) if later[:-1] != one]

    def _explored(self, mutant: Mutant, agent: Agent, damaged: Agent) -> Fate:
        """Fuzz the mutant against the properties. Failing that, look for a dialogue on which it differs."""
        checking, speaking, dialogues = self._baseline(agent)
        fuzzer = Fuzzer(damaged, self._seed, Stepper(damaged, checking.space))
        for steps, state in fuzzer.turns(self._turns):
            if not state and not checking.failing_part(steps):
                return Fate(mutant, "caught by a property")
        sides = (speaking, Stepper(damaged, checking.space, Speaking(damaged, DOORS)))
        for dialogue in dialogues:
            if part := _first_difference(sides, dialogue):
                small = shrink(part, lambda candidate: _first_difference(sides, candidate))
                return Fate(mutant, "missed", agent, replay(agent, sides[0].space, small, DOORS)[0])
        return Fate(mutant, "no difference found")


def _first_difference(sides: Sequence[Stepper], steps: Sequence[Step]) -> Sequence[Step] | None:
    states: list[State | None] = [None, None]
    for index, step in enumerate(steps):
        replies = []
        for side, stepper in enumerate(sides):
            stepper.trail.follow(step.picks)
            try:
                states[side], said = stepper.run(states[side], stepper.prepare(step.said) if step.said else ())
            except STUMBLES:
                return steps[: index + 1] if side else None
            replies.append(tuple(said))
        if replies[0] != replies[1]:
            return steps[: index + 1]
    return None


def mutate(suites: Sequence[Suite], turns: int = TURNS, seed: int = 0, progress: Progress = id) -> Census:
    """Try every mutant of the transcripts' theories on the transcripts, and then on the properties."""
    laboratory, fates, is_finished = Laboratory(suites, turns, seed), list[Fate](), False
    every = {str(mutant): mutant for suite in suites for mutant in mutants(suite.agent.program.theory)}
    with suppress(KeyboardInterrupt):
        for index, mutant in enumerate(every.values()):
            progress(f"mutant {index + 1} of {len(every)}")
            fates += filter(None, [laboratory.fate(mutant)])
        is_finished = True
    return Census(fates, is_finished)
