"""A dialogue in progress: its turns so far, which can be undone, saved and replayed."""

from collections.abc import Callable
from pathlib import Path

from isu.agent import Agent
from isu.engine.run import EVERYWHERE, Choice, Option, Selector
from isu.errors import Error
from isu.model.terms import Term
from isu.model.types import DATE, INDIVIDUAL
from isu.syntax.transcript import Utterance
from isu.testing import recording
from isu.testing.recording import Exchange
from isu.turn import Turn, reply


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
        turn = self.agent.start(seed=self.seed)
        self.exchanges = [Exchange(None, [turn], choices=[*turn.choices])]

    def say(self, utterance: Utterance) -> None:
        turn = self.agent.hear(self.turn.state, utterance)
        self.exchanges.append(Exchange(utterance, [turn], choices=[*turn.choices]))

    def resume(self, outcome: Term) -> None:
        turn, exchange = self.agent.resume(self.turn.state, outcome), self.exchanges[-1]
        exchange.turns.append(turn)
        exchange.outcomes.append(outcome)
        exchange.choices += turn.choices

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
        lines = [f"SEED: {self.seed}"] * bool(self.seed) + ["MODE: step"] * bool(self._picker)
        if DATE in self.agent.program.signature.extent(INDIVIDUAL).names:
            lines.append(f"TODAY: {self.agent.today}")
        in_words = bool(self.agent.program.domain.languages)
        lines += ["", "--- a chat", *recording.lines(self.exchanges, in_words)]
        return recording.transcript(self.agent, lines, folder)
