"""Cuts an utterance or a phrase into words, whatever its case and punctuation."""

import re
from typing import NamedTuple
from unicodedata import normalize

from isu.model.terms import LETTER

# Scripts written without spaces: each character counts as a word, so that phrases match anywhere.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_WORD = re.compile(
    rf"(?P<pause>[,;.!?。、]|\s-\s|[–—])|(?:(?<!\w)-)?[0-9]+(?:[.,:/][0-9]+)*(?![^\W{UNSPACED}])"
    rf"|[{UNSPACED}]|(?:(?![_{UNSPACED}]){LETTER}|['’](?=[^\W\d]))+"
)


class Word(NamedTuple):
    text: str  # folded
    start: int
    end: int
    after_pause: bool


def cut(text: str) -> list[Word]:
    """The words of a text in NFKC. Apostrophes are dropped, so that "dont" is "don't"."""
    words, pause = [], False
    for found in _WORD.finditer(text):
        if not found.lastgroup:
            words.append(Word(found[0].casefold().replace("'", "").replace("’", ""), *found.span(), pause))
        pause = bool(found.lastgroup)
    return words


def spelling(text: str) -> tuple[str, ...]:
    if text.isalpha() and text.isascii():
        return (text.lower(),)
    return tuple(word.text for word in cut(normalize("NFKC", text)))
