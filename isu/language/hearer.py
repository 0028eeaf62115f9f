"""Interpretation: from the user's words to moves."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from isu import limits
from isu.engine.compiler import Compiler
from isu.errors import Error
from isu.language.lexicon import Lexicon, Phrase
from isu.language.words import Word, cut, spelling
from isu.model.state import State
from isu.model.terms import Kind, Term, number
from isu.syntax import tree

GAP = "..."
_WIDEST_GAP = 5
Item: TypeAlias = str | tree.Expression  # a word, a gap or a slot


class Found(NamedTuple):
    """A term that the words from some position up to `end` can stand for."""

    end: int
    term: Term


class Reading(NamedTuple):
    start: int
    end: int
    moves: tuple[Term, ...]
    phrase: Phrase


class Hearer:
    def __init__(self, lexicon: Lexicon, compiler: Compiler) -> None:
        program = compiler.program
        self._find, self._is_move = compiler.find, program.signature.fitter(program.user_moves)
        self._goals = cache(_goals)
        self._rank = {phrase: rank for rank, phrase in enumerate(lexicon.hear)}
        self.names: dict[tuple[str, ...], list[Term]] = {}
        for (member,) in compiler.relations.individual(None):
            for name in dict.fromkeys(map(spelling, lexicon.words.get(member, [member.name]))):
                self.names.setdefault(name, []).append(member)
        self._longest = max(map(len, self.names), default=0)
        # Phrases by their first word. Those with a slot for a move wait until the others have been heard.
        self._phrases: tuple[dict[str | None, list[tuple[Phrase, list[Item]]]], ...] = ({}, {})
        for phrase in lexicon.hear:
            items = [item for part in phrase.parts for item in _items(part)]
            is_outer = any(not isinstance(slot, tree.Variable) for slot in phrase.slots)
            first = items[0] if isinstance(items[0], str) and items[0] != GAP else None
            self._phrases[is_outer].setdefault(first, []).append((phrase, items))

    def hear(self, text: str, state: State | None) -> tuple[Term, ...]:
        """The longest readings that do not overlap, in the order of the words."""
        if len(text) > limits.UTTERANCE_CHARACTERS:
            cause = f"an utterance can have at most {limits.UTTERANCE_CHARACTERS:,} characters"
            raise Error(f"{cause}, and this has {len(text):,}")
        taken: set[int] = set()
        chosen = []
        for reading in sorted(
            self.readings(text, state), key=lambda r: (r.start - r.end, r.start, self._rank[r.phrase])
        ):
            if taken.isdisjoint(covered := range(reading.start, reading.end)):
                taken.update(covered)
                chosen.append(reading)
        return tuple(move for reading in sorted(chosen, key=lambda r: r.start) for move in reading.moves)

    def readings(self, text: str, state: State | None) -> list[Reading]:
        words = cut(normalize("NFKC", text))
        values = [list(self._values(words, start)) for start in range(len(words))]
        moves: list[list[Found]] = [[] for _ in words]

        def fillers(slot: tree.Expression, start: int) -> Sequence[Found]:
            return (values if isinstance(slot, tree.Variable) else moves)[start]

        readings: list[Reading] = []
        for phrases in self._phrases:
            for reading in readings:
                if len(reading.moves) == 1:
                    moves[reading.start].append(Found(reading.end, reading.moves[0]))
            for start, word in enumerate(words):
                open_start = phrases.get(None, ()) if values[start] or moves[start] else ()
                for phrase, items in (*phrases.get(word.text, ()), *open_start):
                    for end, terms in _matches(items, words, start, fillers):
                        if phrase.entry.keyword == "HEAR" or (start, end) == (0, len(words)):
                            readings += [Reading(start, end, m, phrase) for m in self._moves(phrase, terms, state)]
        return readings

    def _values(self, words: Sequence[Word], start: int) -> Iterator[Found]:
        name: tuple[str, ...] = ()
        for word in words[start : start + self._longest]:
            name += (word.text,)
            yield from (Found(start + len(name), term) for term in self.names.get(name, ()))
        if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", text := words[start].text):
            yield Found(start + 1, number(float(text) if "." in text else int(text)))

    def _moves(self, phrase: Phrase, terms: Sequence[Term], state: State | None) -> Iterator[tuple[Term, ...]]:
        """What a phrase means with these fillers, if the running theory has such moves."""
        meaning = None if terms or phrase.entry.guard else tree.ground(phrase.subject)
        if not meaning and (state or not phrase.entry.guard):
            known = {f"${index}": term for index, term in enumerate(terms)}
            meaning = next((found["$term"] for found in self._find(self._goals(phrase), state, known)), None)
        if meaning:
            moves = meaning.args if meaning.kind is Kind.LIST else (meaning,)
            if all(map(self._is_move, moves)):
                yield moves


def _items(part: str | tree.Expression) -> list[Item]:
    if not isinstance(part, str):
        return [part]
    first, *others = re.split(r"(?<=\s)\.\.\.(?=\s)", part)
    return [*spelling(first), *(item for piece in others for item in (GAP, *spelling(piece)))]


def _matches(
    items: Sequence[Item], words: Sequence[Word], at: int, fillers: Callable[[tree.Expression, int], Sequence[Found]]
) -> Iterator[tuple[int, tuple[Term, ...]]]:
    """Each way that the items fit the words from `at` on: where it ends, and what fills the slots."""
    for index, item in enumerate(items):
        if at >= len(words):
            return
        if item == GAP:
            # A gap stays within its clause: "I don't know, maybe Paris" denies nothing of Paris.
            for start in range(at, min(at + _WIDEST_GAP + 1, len(words))):
                if words[start].after_pause:
                    break
                found = list(_matches(items[index + 1 :], words, start, fillers))
                yield from found
                if found:
                    break
            return
        if not isinstance(item, str):
            for end, term in fillers(item, at):
                yield from ((last, (term, *rest)) for last, rest in _matches(items[index + 1 :], words, end, fillers))
            return
        if item != words[at].text:
            return
        at += 1
    yield at, ()


def _goals(phrase: Phrase) -> tree.Conditions:
    slots = [tree.equation(f"${index}", slot) for index, slot in enumerate(phrase.slots)]
    return (*slots, *phrase.entry.guard, tree.equation("$term", phrase.subject))
