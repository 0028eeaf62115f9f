"""Sets the rule language's text in the signs of the literature, and breaks it where its structure allows."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache

from isu.errors import printable, width
from isu.render.boxes import Box, Line, Run, column, length
from isu.syntax.highlight import styled

_SIGNS = {"~": "¬", "!=": "≠", "<=": "≤", ">=": "≥", "-": "−", "*": "×"}
# The loosest joint of the outermost bracket breaks first. A line begins with a word, and ends with a mark.
_BEFORE = {"else": 1, "orelse": 2, "then": 3, "do": 3, "IF": 3, "|": 4, "or": 6, "=": 7}
_AFTER = {";": 0, ",": 5}
_ANYWHERE, _NEVER = (1000, 0), (2000, 0)
_LEAST = 32  # the room that a line gets, however deep in a matrix it stands
_PIECES = re.compile(r"\S{1,16}\s*|\s+")


@lru_cache(maxsize=4096)
def typeset(text: str, under: str = "", fields: frozenset[str] | None = None) -> tuple[Run, ...]:
    runs: list[Run] = []
    for style, piece in styled(printable(text), under, fields):
        if style == "sign":
            runs.append(Run(_SIGNS.get(piece, piece), style))
        else:
            runs += [Run(part, style) for part in (_PIECES.findall(piece) if len(piece) > 40 else [piece])]
        # The x of ?x.p(x) is a variable, whatever its case.
        if piece == ")" and [run.text for run in runs[-7:-1:2]] == ["?", ".", "("]:
            runs[-6] = runs[-2] = Run(runs[-2].text, "variable")
    return tuple(runs)


def broken(runs: Sequence[Run], room: int) -> list[Line]:
    if length(runs) <= room:
        return [Line(runs)]
    depths, joints, depth = [], list[tuple[int, int]](), 0
    for before, run in zip([Run(""), *runs], runs, strict=False):
        depths.append(depth)
        rank = _AFTER.get(before.text) if before.style == "sign" else None
        rank = _BEFORE.get(run.text, rank) if run.style in ("sign", "keyword", "label") else rank
        is_tied = run.style == "sign" or (before.style == "sign" and before.text != "(") or run.text.isspace()
        joints.append((depth, rank) if rank is not None else _NEVER if is_tied else _ANYWHERE)
        depth += (run.text in "([{") - (run.text in ")]}") if run.style == "sign" else 0

    def lines(start: int, end: int, indent: int) -> Iterator[Line]:
        while start < end - 1 and runs[start].text.isspace():
            start += 1
        if end - start < 2 or length(runs[start:end]) <= max(room - 2 * indent, _LEAST):
            yield Line(runs[start : end - runs[end - 1].text.isspace()], indent)
            return
        loosest = min(joints[start + 1 : end])
        if loosest >= _ANYWHERE and length(runs[start:end]) <= room - 2 * indent + 6:
            yield Line(runs[start:end], indent)  # a little too long reads better than cut in a word
            return
        cuts = [index for index in range(start + 1, end) if joints[index] == loosest]
        hang = indent + (loosest > (depths[start], _BEFORE["orelse"]))
        first, last = start, start
        for cut in (*cuts, end):
            level = indent if first == start else hang
            is_full = length(runs[first:cut]) > max(room - 2 * level, _LEAST) or loosest[1] == _BEFORE["else"]
            if last > first and is_full:
                yield from lines(first, last, level)
                first = last
            last = cut
        yield from lines(first, end, hang)

    return list(lines(0, len(runs), 0))


def formula(text: str, room: int, under: str = "PRE", fields: frozenset[str] | None = None) -> Box:
    return column(broken(typeset(text, under, fields), room))


def prose(text: str, room: int, style: str = "plain") -> Box:
    text = " ".join(printable(text).split())
    room = max(room, 20) * len(text) // max(width(text), 1)
    return column(Line([Run(part, style)]) for part in textwrap.wrap(text, room or 1, break_on_hyphens=False))
