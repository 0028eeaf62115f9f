"""Gives each piece of a text its style. It goes by tokens alone, so it works on a file that is half typed."""

import re
from collections.abc import Container, Iterator
from typing import Literal, TypeAlias

from isu.errors import Source, Span
from isu.syntax.builder import BUILT_IN_WORDS
from isu.syntax.lexer import Token, tokens
from isu.syntax.transcript import marked_lines, spelling

# A label is a keyword with its colon. A name is what a declaration declares. Types have the style of fields.
Style: TypeAlias = Literal[
    "plain", "comment", "label", "name", "keyword", "given", "field", "variable", "string", "number", "sign"
]

LOGIC_WORDS = {"not", "or", "forall", "setof", "if", "then", "else", "do"}
CONTROL_WORDS = {"try", "repeat", "atomic", "each", "random", "choose", "while", "test", "apply", "orelse"}
NAMING_LABELS = {"THEORY", "DOMAIN", "CLASS", "U-RULE", "ALGORITHM", "INVARIANT", "GOAL", "DEF", "MACRO"}
_KEYWORDS = {
    **dict.fromkeys(("PRE", "EFF", "POST", "IF", "THEN", "INIT"), LOGIC_WORDS),
    "ALGORITHM": LOGIC_WORDS | CONTROL_WORDS,
}
_BEFORE_TERM = (".", "=", "!=", "<", "<=", ">", ">=", "~", "?", "+", "-", "*", "/")
_QUOTES = "\"'“„‘"
_COMMENT = re.compile(r"(#.*)")
_LITERALS: dict[str, Style] = {"STRING": "string", "NUMBER": "number", "SIGN": "sign", "QUOTED": "plain"}


def styled(text: str, under: str = "", fields: Container[str] | None = None) -> Iterator[tuple[Style, str]]:
    """Pieces that add up to the text. `under` is the label that a fragment would stand after, such as PRE.

    Unless the `fields` are known, a lone word of three capitals or more is taken for a field or a type.
    """
    position = 0
    for style, token in styled_tokens(Span(Source("", text), 0, len(text)), under, fields):
        yield from _between(text[position : token.span.start])
        yield style, token.span.text
        position = token.span.end
    yield from _between(text[position:])


def styled_tokens(span: Span, under: str = "", fields: Container[str] | None = None) -> Iterator[tuple[Style, Token]]:
    stream = list(tokens(span))
    brackets: list[str] = []  # those that are open. An empty one groups conditions, effects or steps, not terms.
    last: Style = "plain"
    for index, token in enumerate(stream):
        word, in_term = token.text, any(brackets[-1:])
        before, after = stream[index - 1] if index else None, stream[index + 1] if index + 1 < len(stream) else None
        style: Style = "plain"
        if token.kind == "LABEL" and not (in_term and _is_key(token, before, brackets[-1], under)):
            style, under = "label", word.upper()
            brackets.clear()
        elif last == "label" and before and before.kind == "LABEL":
            style = "label"
        elif _is_sign(token, *_QUOTES):  # never closed
            style, token = "string", Token("STRING", "", _to_end_of_line(token.span, span.end))
        elif token.kind in _LITERALS:
            style = _LITERALS[token.kind]
        elif last == "label" and under in NAMING_LABELS:
            style = "name"
        elif word.lower() in _KEYWORDS.get(under, ()) and not in_term and not _is_sign(before, *_BEFORE_TERM):
            style = "keyword"
        elif word[0].isupper() or word == "_":
            is_field = word in fields if fields is not None else word.isupper() and len(word) > 2
            is_step = _is_sign(before, ".") and not (index > 2 and _is_sign(stream[index - 3], "?"))
            is_root = _is_sign(after, ".", ":") and not _is_sign(before, "?")
            style = "field" if is_field or is_step or is_root else "variable"
        elif word in BUILT_IN_WORDS and not in_term and _is_sign(after, "("):
            style = "given"
        if _is_sign(token, "(", "[", "{"):
            follows_name = (
                before and last not in ("keyword", "label", "sign") and (last, under) != ("name", "ALGORITHM")
            )
            brackets.append(word if in_term or word != "(" or follows_name else "")
        elif _is_sign(token, ")", "]", "}") and brackets:
            brackets.pop()
        yield style, token
        last = style


def styled_transcript(text: str) -> Iterator[tuple[Style, str]]:
    """The same for a `.dialogue` file. What is said in words stays plain."""
    position = 0
    for mark, rest in marked_lines(Source("", text)):
        word = spelling(mark)
        yield from _between(text[position : mark.start])
        yield "label" if word else "plain", mark.text
        yield from _between(text[mark.end : rest.start])
        if holds_code(word, rest):
            yield from styled(rest.text, "IF" if word in ("?>", "!>") else "")
        elif rest.text:
            yield "plain" if word in ("U>", "S>") else "name", rest.text
        position = rest.end
    yield from _between(text[position:])


def holds_code(mark: str, rest: Span) -> bool:
    """Is this line of a transcript in the rule language, and not in words?"""
    return rest.text.startswith("/") if mark in ("U>", "S>") else mark.endswith(">")


def _is_key(token: Token, before: Token | None, bracket: str, under: str) -> bool:
    """Is a word before a colon a record's or a map's, or does a keyword follow a bracket that is never closed?"""
    if bracket == "(" or "-" in token.text or not _is_sign(before, "[", "{", ",", *_BEFORE_TERM):
        return False
    return under in ("STATE", "TYPE") or token.span.column > 1


def _to_end_of_line(span: Span, limit: int) -> Span:
    end = span.source.text.find("\n", span.start, limit)
    return span._replace(end=limit if end < 0 else end)


def _is_sign(token: Token | None, *signs: str) -> bool:
    return token is not None and token.kind == "SIGN" and token.text in signs


def _between(gap: str) -> Iterator[tuple[Style, str]]:
    return (("comment" if part[0] == "#" else "plain", part) for part in _COMMENT.split(gap) if part)


def comment_above(span: Span) -> str:
    """The comment on the lines just before a declaration, as one line."""
    text, lines = span.source.text, list[str]()
    end = span.start - span.column
    while end > 0 and (line := text[(start := text.rfind("\n", 0, end) + 1) : end].strip()).startswith("#"):
        lines.insert(0, line.lstrip("#").strip())
        end = start - 1
    return " ".join(lines).strip()
