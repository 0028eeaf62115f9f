"""The features of an utterance and of each of its words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from attrs import frozen

from isu.language.words import Word
from isu.model.terms import Term

_LONGEST = 8  # words of a value that is looked up


@lru_cache(maxsize=1 << 14)
def _letters(word: str) -> tuple[str, ...]:
    marked = f"<{word}>"
    return word, *(f"has {marked[at : at + n]}" for n in (3, 4) for at in range(min(len(marked) - n + 1, 30)))


def _shape(text: str, word: Word) -> str:
    typed = text[word.start : word.end]
    return "number" if typed[0].isdigit() else "capital" if typed[0].isupper() and word.start else "word"


@frozen(eq=False)
class Values:
    """For each label, the words that the lexicon knows, with their values."""

    by_label: Sequence[Mapping[str, Term]]

    @cached_property
    def _labels(self) -> dict[str, list[int]]:
        labels: dict[str, list[int]] = {}
        for number, known in enumerate(self.by_label):
            for words in known:
                labels.setdefault(words, []).append(number)
        return labels

    def marks(self, words: Sequence[Word]) -> list[list[str]]:
        """For each word, the labels of the known values that it is a part of."""
        marks: list[list[str]] = [[] for _ in words]
        for stretch, label in self.known(words):
            for index in stretch:
                marks[index].append(f"{'within' if index > stretch.start else 'begins'} {label}")
        return marks

    def known(self, words: Sequence[Word]) -> Iterator[tuple[range, int]]:
        for start in range(len(words)):
            for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                for label in self._labels.get(" ".join(word.text for word in words[start:end]), ()):
                    yield range(start, end), label


def of_utterance(text: str, words: Sequence[Word], marks: Sequence[Sequence[str]]) -> list[str]:
    names = ["0" if word.text[0].isdigit() else word.text for word in words]
    pairs = (f"{one} {other}" for one, other in zip(("^", *names), (*names, "$"), strict=True))
    signs = re.findall(r"[^\w\s.,!?'’-]", text)
    return [
        *dict.fromkeys(
            [*(f for name in names for f in _letters(name)), *pairs, *signs, *(m for ms in marks for m in ms)]
        )
    ]


def of_words(text: str, words: Sequence[Word], marks: Sequence[Sequence[str]], unknown: set[int]) -> list[list[str]]:
    """In training, some words are made `unknown`, so that what stands around them has to do."""
    names = ["^", "^", *("" if at in unknown else word.text for at, word in enumerate(words)), "$", "$"]
    shapes = ["", *(_shape(text, word) for word in words), ""]
    return [
        [f"{distance} {names[at + 2 + distance]}" for distance in (-2, -1, 0, 1, 2) if names[at + 2 + distance]]
        + [f"{distance} is a {shapes[at + 1 + distance]}" for distance in (-1, 0, 1)]
        + ([] if at in unknown else [*marks[at]])
        for at in range(len(words))
    ]
