"""Every reading of every stretch of an utterance."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from isu.language.quantities import Found
from isu.language.templates import GAP, MOVES, VALUES, Template, moves_in
from isu.language.words import Word
from isu.model.signature import CALENDAR
from isu.model.terms import Kind, Term, string
from isu.syntax import tree

_WIDEST_GAP = 5
Meanings: TypeAlias = Callable[..., Term | None]  # from a template and its fillers


class Reading(NamedTuple):
    start: int
    end: int
    meaning: Term  # a move, or a list of them
    template: Template
    is_doubtful: bool

    @property
    def moves(self) -> tuple[Term, ...]:
        return moves_in(self.meaning)


def covered(readings: Iterable[Reading]) -> set[int]:
    """The places of their words."""
    return {index for one in readings for index in range(one.start, one.end)}


def _whole(values: list[Found]) -> list[Found]:
    """The 8 of "8 March" is no number, nor is the 1 of "1 200"."""
    end = max(
        (value.end for value in values if value.term.tag in CALENDAR or value.term.kind is Kind.NUMBER), default=0
    )
    return [value for value in values if value.end >= end or value.term.kind is not Kind.NUMBER]


class Chart:
    def __init__(self, text: str, words: Sequence[Word], values: list[list[Found]], mended: set[int]) -> None:
        """`mended` has the positions of words that were taken for typos."""
        self.text, self.words, self._values, self._mended = text, words, values, mended
        self.readings: list[Reading] = []
        self._moves: list[list[Found]] = [[] for _ in words]
        self._phrase_starts: set[int] = set()

    def fill(self, stages: Sequence[dict[str | None, list[Template]]], meaning: Meanings) -> None:
        present = {word.text for word in self.words}
        # Values go twice, so that "in the evening" can build on "half past nine".
        for stage, templates in [(VALUES, stages[VALUES]), *enumerate(stages)]:
            if stage == MOVES:
                self._values = [_whole(values) if values[1:] else values for values in self._values]
            possible = {
                first: fitting
                for first in (None, *present)
                if (fitting := [template for template in templates.get(first, ()) if template.words <= present])
            }
            starts = range(len(self.words)) if possible else ()
            found = [reading for start in starts for reading in self._at(start, possible, meaning)]
            best: dict[tuple[int, int], Template] = {}
            for reading in sorted(found, key=lambda reading: reading.template.rank):
                filler = Found(reading.end, reading.meaning, reading.is_doubtful)
                if stage == VALUES:
                    # The lexicon knows better than a library what "7 Uhr" is.
                    kept = [other for other in self._values[reading.start] if other.end != reading.end]
                    self._values[reading.start] = [*kept, filler]
                else:
                    self.readings.append(reading)
                    if best.setdefault((reading.start, reading.end), reading.template) is reading.template:
                        self._moves[reading.start].append(filler)
                    if not reading.template.is_bare:
                        self._phrase_starts.add(reading.start)

    def _at(self, start: int, templates: dict[str | None, list[Template]], meaning: Meanings) -> Iterator[Reading]:
        open_start = templates.get(None, ())
        if open_start and not (self._values[start] or self._moves[start] or open_start[0].text_slots):
            open_start = ()
        for template in (*templates.get(self.words[start].text, ()), *open_start):
            is_alone = template.phrase.entry.keyword == "ALONE"
            for end, fillers in self._matches(template, 0, start) if not (is_alone and start) else ():
                if (not is_alone or end == len(self.words)) and (
                    term := meaning(template, *[filler.term for filler in fillers])
                ):
                    is_doubtful = any(f.is_doubtful for f in fillers) or not self._mended.isdisjoint(range(start, end))
                    yield Reading(start, end, term, template, is_doubtful)

    def _matches(self, template: Template, first: int, at: int) -> Iterator[tuple[int, tuple[Found, ...]]]:
        """Each way that the items from `first` on fit the words from `at` on: where it ends, and the fillers."""
        words = self.words
        for index in range(first, len(template.items)):
            item = template.items[index]
            if at >= len(words):
                return
            if item == GAP:
                yield from self._after_gap(template, index + 1, at)
                return
            if not isinstance(item, str):
                for filler in self._fillers(template, item, at):
                    for end, rest in self._matches(template, index + 1, filler.end):
                        yield end, (filler, *rest)
                return
            if item != words[at].text:
                return
            at += 1
        yield at, ()

    def _after_gap(self, template: Template, index: int, at: int) -> list[tuple[int, tuple[Found, ...]]]:
        # A gap stays within its clause, and skips nothing that has a meaning.
        for start in range(at, min(at + _WIDEST_GAP + 1, len(self.words))):
            if self.words[start].after_pause:
                break
            if (found := list(self._matches(template, index, start))) or self._moves[start]:
                return found
        return []

    def _fillers(self, template: Template, slot: tree.Expression, at: int) -> Sequence[Found]:
        if not isinstance(slot, tree.Variable):
            return () if self.words[at].after_pause else self._moves[at]
        if slot.name not in template.text_slots:
            return self._values[at]
        if template.text_slots[slot.name]:
            return self._proper_name(at)
        end = at + 1
        while end < len(self.words) and end not in self._phrase_starts and not self._ends_clause(end):
            end += 1
        start = self.words[at].start
        return [Found(stop, string(self.text[start : self.words[stop - 1].end])) for stop in range(at + 1, end + 1)]

    def _proper_name(self, at: int) -> Sequence[Found]:
        """Capitalised words that mean nothing to the lexicon."""
        words, end = self.words, at
        while end < len(words) and not self._moves[end] and not (end > at and words[end].after_pause):
            if not self.text[words[end].start : words[end].end].istitle() or len(words[end].text) < 3:
                break
            end += 1
        return [Found(end, string(self.text[words[at].start : words[end - 1].end]))] if end > at else []

    def _ends_clause(self, position: int) -> bool:
        """The point after an initial or a title, as in "J. Smith", ends nothing."""
        before, word = self.words[position - 1], self.words[position]
        return word.after_pause and not (len(before.text) <= 3 and self.text[before.end] == ".")
