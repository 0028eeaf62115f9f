"""Reads from a transcript which option was taken at each choice, though it shows only what was said."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from isu import files
from isu.agent import Agent
from isu.engine.choices import Choice, Option
from isu.errors import Error
from isu.syntax.transcript import Dialogue, Exchange, read_transcript
from isu.testing.stepper import Trail
from isu.testing.transcripts import Suite, agrees, is_picked, play_exchange, suite_of
from isu.turn import Turn

_MOST_WAYS = 2_000  # through the choices of one turn


class Example(NamedTuple):
    choice: Choice
    taken: int


class Demonstration(NamedTuple):
    dialogue: Dialogue
    examples: Sequence[Example]
    turns: Sequence[Turn]


def require_choices(count: int) -> None:
    if not count:
        raise Error("these dialogues come to no choice among several options, so there is nothing to learn")


def demonstrations(agent: Agent, paths: Iterable[Path | str]) -> Iterator[Demonstration]:
    """A turn with neither an S> nor a C> line teaches nothing. Where several options fit, the first counts."""
    for path in map(Path, paths):
        suite = suite_of(read_transcript(str(path), files.read(path)), agent)
        for dialogue in suite.transcript.dialogues:
            examples, turns = list[Example](), list[Turn]()
            for exchange in dialogue.exchanges:
                new, found = _explained(suite.seeded(dialogue), dialogue, exchange, turns)
                turns += new
                examples += found if exchange.system or exchange.picks else ()
            yield Demonstration(dialogue, examples, turns)


def _explained(
    suite: Suite, dialogue: Dialogue, exchange: Exchange, past: Sequence[Turn]
) -> tuple[list[Turn], list[Example]]:
    trail, examples = Trail(), list[Example]()

    def follow(choice: Choice) -> Option:
        option = trail.pick(choice.options)
        examples.append(Example(choice, choice.options.index(option)))
        return option

    guided, place = evolve(suite, agent=suite.agent.with_selector(follow)), exchange.user and exchange.user.span
    for _ in range(_MOST_WAYS):
        examples.clear()
        play_exchange(guided, evolve(exchange, picks=[]), past, turns := list[Turn](), place or dialogue.span)
        fired = (Option(firing.name, firing.bindings) for turn in turns for firing in turn.trace)
        has_picks = all(any(is_picked(option, pick) for option in fired) for pick in exchange.picks)
        if has_picks and (not exchange.system or agrees(exchange.system, turns)):
            return turns, examples
        if not trail.advance():
            break
    place = (exchange.system and exchange.system.span) or exchange.picks[0].span
    raise Error("no choices lead to this turn, so no selector can learn it", place, "isu test shows what the rules say")
