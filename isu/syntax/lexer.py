"""Cuts text into tokens. Which words are keywords is left to the parser, which knows what may come next."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from attrs import define

from isu.errors import Span
from isu.model.terms import LETTER, is_variable

_TOKEN = re.compile(
    rf"""(?:\s+|\#[^\n]*|[\u200b\ufeff])*+
    (?: (?P<LABEL>   (?:[uU][-–‐‑−])?[A-Za-z]++ ) (?=\s*[:：])
      | (?P<NUMBER>  [0-9]++ (?:\.[0-9]++)?+ (?:[eE][-+]?[0-9]++)?+ ) (?!\w)
      | (?P<VARIABLE> [A-Z] {LETTER}*+ )
      | (?P<NAME>    (?!-) (?:{LETTER}++|-(?=\w))++ )
      | (?P<STRING>  "(?:[^"\\\n]|\\.)*+" | [“„][^“”"\n]*+[“”"] )
      | (?P<QUOTED>  '(?:[^'\\\n]|\\.)*+' | ‘[^’\n]*+’ )
      | (?P<SIGN>    [!<>]= | \.\.\. | ["'“„‘].* | . )
    )?""",
    re.VERBOSE,
)
# What a PDF or a word processor makes of the signs.
_TYPESET = {"−": "-", "‐": "-", "‑": "-", "∼": "~", "˜": "~", "¬": "~", "≠": "!=", "≤": "<=", "≥": ">="}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[n\\'\"])")


@define(eq=False, repr=False)
class Token:
    """`kind` is LABEL (a word before a colon), NAME, VARIABLE, QUOTED, NUMBER, STRING or SIGN."""

    kind: str
    text: str
    span: Span
    type: str = ""  # the grammar's terminal, once the parser has decided on it


def tokens(span: Span) -> Iterator[Token]:
    source, position, end = span
    match = _TOKEN.match
    while (found := match(source.text, position, end)) and (kind := found.lastgroup):
        text, start, position = found[kind], found.start(kind), found.end()
        if kind == "LABEL" and not text.isascii():
            text = f"{text[0]}-{text[2:]}"
        elif kind == "NAME":
            if is_variable(text):
                # Only constants hold hyphens, so that N-1 subtracts.
                kind, text = "VARIABLE", text.partition("-")[0]
                position = start + len(text)
        elif kind == "SIGN":
            if text[0] in "\"'“„‘":  # never closed: the rest of its line goes with it
                text = text[0]
                yield Token(kind, text, Span(source, start, start + 1))
                continue
            if not text.isascii():
                text = _TYPESET.get(text) or normalize("NFKC", text)
        elif kind in ("STRING", "QUOTED"):
            # In a name, a non-breaking space comes from a PDF. In words, it may be meant.
            text = _ESCAPE.sub(_unescape, text[1:-1].replace("\u00a0", " ") if kind == "QUOTED" else text[1:-1])
        yield Token(kind, text, Span(source, start, position))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else "\n" if code == "n" else code
