"""Finds the word that a mistyped one was meant to be, in time that does not grow with the vocabulary."""

from collections.abc import Iterable

_SHORTEST = 4  # below this, nearly every word is one letter from another


def _keys(word: str) -> list[str]:
    """Two words share a key if one letter is missing, added, changed or moved. The first letter must be right."""
    return [word, *(word[:index] + word[index + 1 :] for index in range(1, len(word)))]


class Typos:
    def __init__(self, vocabulary: Iterable[str]) -> None:
        words = sorted({word for word in vocabulary if len(word) >= _SHORTEST and word.isalpha()}, reverse=True)
        self._meant = {key: word for word in words for key in _keys(word)}

    def meant(self, word: str) -> str | None:
        if not _SHORTEST <= len(word) <= 40 or not word.isalpha():
            return None
        return next(filter(None, map(self._meant.get, _keys(word))), None)
