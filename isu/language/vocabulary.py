"""Finds the names of individuals among words, and mends typos, in time that does not grow with their number."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from isu.language.quantities import Found
from isu.language.words import Word, spelling
from isu.model.terms import Term

_SHORTEST, _LONGEST = 4, 40  # below this, nearly every word is one letter from another


class Vocabulary:
    """`known` words are right as they stand. A typo can be mended to a name's word, or to one of `targets`."""

    def __init__(self, names: Mapping[Term, Iterable[str]], known: Iterable[str], targets: Iterable[str]) -> None:
        self.names: dict[tuple[str, ...], list[Term]] = {}
        for member, written in names.items():
            for name in filter(None, dict.fromkeys(map(spelling, written))):
                self.names.setdefault(name, []).append(member)
        self._lengths: dict[str, int] = {}  # of the longest name that begins with each word
        for name in self.names:
            self._lengths[name[0]] = max(len(name), self._lengths.get(name[0], 0))
        self._targets = {*targets, *(word for name in self.names for word in name)}
        self._known = {*known, *self._targets}

    def named(self, words: Sequence[Word], start: int) -> list[Found]:
        texts = [word.text for word in words[start : start + self._lengths.get(words[start].text, 0)]]
        found = [(end, self.names.get(tuple(texts[:end]), ())) for end in range(1, len(texts) + 1)]
        return [Found(start + end, term) for end, terms in found for term in terms]

    def meant(self, word: str) -> str | None:
        """What an unknown word may be a slip for."""
        if word in self._known or not _can_slip(word):
            return None
        return next(filter(None, map(self._by_key.get, _keys(word))), None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {key: word for word in sorted(filter(_can_slip, self._targets), reverse=True) for key in _keys(word)}


def _can_slip(word: str) -> bool:
    return _SHORTEST <= len(word) <= _LONGEST and word.isalpha()


def _keys(word: str) -> list[str]:
    """Two words share a key if one letter is missing, added, changed or moved. The first letter must be right."""
    return [word, *(word[:index] + word[index + 1 :] for index in range(1, len(word)))]
