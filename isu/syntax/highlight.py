"""Gives each piece of a text its style. It goes by tokens alone, so it works on a file that is half typed."""

import re
from collections.abc import Container, Iterator
from typing import Literal, TypeAlias

from isu.errors import Source, Span
from isu.syntax.builder import BUILT_IN_WORDS
from isu.syntax.lexer import Token, tokens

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
_COMMENT = re.compile(r"(#.*)")
_LITERALS: dict[str, Style] = {"STRING": "string", "NUMBER": "number", "SIGN": "sign", "QUOTED": "plain"}


def styled(text: str, under: str = "", fields: Container[str] | None = None) -> Iterator[tuple[Style, str]]:
    """Pieces that add up to the text. `under` is the label that a fragment would stand after, such as PRE.

    Unless the `fields` are known, a lone word of three capitals or more is taken for a field or a type.
    """
    stream, position = list(tokens(Span(Source("", text), 0, len(text)))), 0
    brackets: list[bool] = []  # for each that is open: does it hold terms, where no word is a keyword?
    last: Style = "plain"
    for index, token in enumerate(stream):
        start, end, word = token.span.start, token.span.end, token.text
        before, after = stream[index - 1] if index else None, stream[index + 1] if index + 1 < len(stream) else None
        style: Style = "plain"
        if token.kind == "LABEL" and (not any(brackets) or text[start - 1] == "\n"):
            style, under = "label", word.upper()
            brackets.clear()
        elif last == "label" and before and before.kind == "LABEL":
            style = "label"
        elif token.kind in _LITERALS:
            style = _LITERALS[token.kind]
        elif last == "label" and under in NAMING_LABELS:
            style = "name"
        elif word.lower() in _KEYWORDS.get(under, ()) and not any(brackets) and not _is_sign(before, "."):
            style = "keyword" if word.islower() or len(word) > 2 else "variable"
        elif word[0].isupper() or word == "_":
            is_field = word in fields if fields is not None else word.isupper() and len(word) > 2
            is_step = _is_sign(before, ".") and not (index > 2 and _is_sign(stream[index - 3], "?"))
            style = "field" if is_field or is_step or _is_sign(after, ".", ":") else "variable"
        elif word in BUILT_IN_WORDS and not any(brackets) and _is_sign(after, "("):
            style = "given"
        if _is_sign(token, "(", "[", "{"):
            brackets.append(word != "(" or last not in ("keyword", "label", "sign") if before else word != "(")
        elif _is_sign(token, ")", "]", "}") and brackets:
            brackets.pop()
        yield from _between(text[position:start])
        yield style, text[start:end]
        position, last = end, style
    yield from _between(text[position:])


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
