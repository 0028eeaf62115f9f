"""A dialogue in progress: its turns so far, which can be undone, saved and replayed."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import Factory, define

from isu import files
from isu.agent import Agent
from isu.engine.run import EVERYWHERE, Choice, Option, Selector
from isu.errors import Error
from isu.model.terms import Term
from isu.model.types import DATE, INDIVIDUAL
from isu.syntax.transcript import Utterance
from isu.turn import Turn, reply


@define
class Exchange:
    """A user's turn and the reply. Each action's outcome adds a turn."""

    said: Utterance | None
    turns: list[Turn]
    outcomes: list[Term] = Factory(list)

    @property
    def choices(self) -> list[Option]:
        return [option for turn in self.turns for option in turn.choices]


class Session:
    def __init__(self, load: Callable[[], Agent], seed: int, picker: Selector | None) -> None:
        self._load, self.seed, self._picker = load, seed, picker
        self.agent = self._picking(load(), picker)
        self.exchanges: list[Exchange] = []

    @staticmethod
    def _picking(agent: Agent, picker: Selector | None) -> Agent:
        return agent.with_selector(picker, EVERYWHERE) if picker else agent

    @property
    def turn(self) -> Turn:
        return self.exchanges[-1].turns[-1]

    def start(self) -> None:
        self.exchanges = [Exchange(None, [self.agent.start(seed=self.seed)])]

    def say(self, utterance: Utterance) -> None:
        self.exchanges.append(Exchange(utterance, [self.agent.hear(self.turn.state, utterance)]))

    def resume(self, outcome: Term) -> None:
        self.exchanges[-1].turns.append(self.agent.resume(self.turn.state, outcome))
        self.exchanges[-1].outcomes.append(outcome)

    def undo(self) -> None:
        if len(self.exchanges) == 1:
            raise Error("there is no turn of yours to undo")
        self.exchanges.pop()

    def reload(self) -> int | None:
        """Read the files again and replay. Gives the first turn that now goes otherwise.

        If either step fails, the dialogue stays as it was. No action is performed a second time.
        """
        agent, earlier = self._load(), list[Option]()

        def as_before(choice: Choice) -> Option | None:
            wanted = str(earlier.pop(0)) if earlier else None
            return next((option for option in choice.options if str(option) == wanted), None)

        again = Session(lambda: agent, self.seed, as_before if self._picker else None)
        for old in self.exchanges:
            earlier[:] = old.choices
            if old.said and (again.turn.done or again.turn.request):
                cause = f"with these changes, the dialogue stops after turn {len(again.exchanges) - 1}"
                raise Error(cause, fix="go back to that turn with :undo, then :reload again")
            again.say(old.said) if old.said else again.start()
            for outcome in old.outcomes:
                if again.turn.request:
                    again.resume(outcome)
        pairs = zip(self.exchanges, again.exchanges, strict=True)
        changed = [i for i, (old, new) in enumerate(pairs) if reply(old.turns, True) != reply(new.turns, True)]
        self.agent, self.exchanges = self._picking(agent, self._picker), again.exchanges
        return changed[0] if changed else None

    def transcript(self, folder: Path) -> str:
        """The dialogue as a `.dialogue` file that will be found and replayed from this folder."""
        loaded, lines = self.agent.loaded, []
        name = self.agent.program.domain.name
        lines.append(f"DOMAIN: {_reference(loaded.domain_path, name, folder, files.find_domain)}")
        if not self.agent.has_own_theory:
            path = loaded.theory_paths[-1]
            beside = loaded.domain_path.parent
            lines.append(
                f"THEORY: {_reference(path, path.stem, folder, lambda n, f: files.find_theory(n, [f, beside]))}"
            )
        lines += [f"LANGUAGE: {self.agent.lexicon.language}"] * (len(self.agent.lexicons) > 1)
        lines += [f"SEED: {self.seed}"] * bool(self.seed) + ["MODE: step"] * bool(self._picker)
        if DATE in self.agent.program.signature.extent(INDIVIDUAL).names:
            lines.append(f"TODAY: {self.agent.today}")
        lines += ["", "--- a chat"]
        for exchange in self.exchanges:
            lines += [f"U> {exchange.said}"] if exchange.said else []
            lines += [f"C> {option}" for option in exchange.choices]
            lines += [f"R> {outcome}" for outcome in exchange.outcomes]
            in_words = bool(self.agent.program.domain.languages)
            lines += [] if exchange.turns[-1].request else [f"S> {reply(exchange.turns, in_words)}"]
        return "".join(f"{line.rstrip()}\n" for line in lines)


def _reference(path: Path, name: str, folder: Path, find: Callable[[str, Path], Path]) -> str:
    """The name, if that leads from the folder to the same file; otherwise the way there."""
    try:
        found: Sequence[Path] = [file.resolve() for file in files.domain_files(find(name, folder))]
    except Error:
        found = ()
    return name if path.resolve() in found else os.path.relpath(path, folder)
