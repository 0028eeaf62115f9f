"""Boxes as HTML. Their look is in notation.css."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path

from isu.render.boxes import Box, Grid, Line, Run, is_centred

_FENCES = {"[": "square", "{": "brace", "⟨": "angle"}


@cache
def stylesheet() -> str:
    return Path(__file__).with_name("notation.css").read_text(encoding="utf-8")


def spans(runs: Iterable[Run]) -> str:
    groups = groupby(runs, lambda run: "plain" if run.style == "sign" else run.style)
    texts = ((style, escape("".join([run.text for run in group]))) for style, group in groups)
    return "".join([text if style == "plain" else f'<span class="isu-{style}">{text}</span>' for style, text in texts])


def markup(box: Box, is_live: bool = False) -> str:
    """In a page that `is_live`, each fact is a button."""
    if isinstance(box, Line):
        parts = []
        for (mark, fact), runs in groupby(box.runs, lambda run: (run.mark, run.fact)):
            text = spans(runs)
            if tag := {"new": "ins", "gone": "del", "changed": "mark"}.get(mark):
                text = f"<{tag}>{text}</{tag}>"
            if fact and is_live:
                path, term = map(escape, fact)
                text = f'<button data-do="origin" data-path="{path}" data-fact="{term}">{text}</button>'
            parts.append(text)
        return f'<div class="isu-line{" isu-upright" * box.upright}">{"&emsp;" * box.indent}{"".join(parts)}</div>'
    if not isinstance(box, Grid):
        from isu.render.svg import svg

        return svg([box])
    rows = []
    for index, row in enumerate(box.rows):
        tag = "th" if box.ruled and not index else "td"
        cells = "".join([f"<{tag}>{markup(cell, is_live)}</{tag}>" for cell in row])
        rows.append(f'<tr class="isu-centred">{cells}</tr>' if is_centred(row) else f"<tr>{cells}</tr>")
    table = f"<table {'class=isu-ruled' if box.ruled else 'role=presentation'}>{''.join(rows)}</table>"
    if not box.fences:
        return table
    return f'<div class="isu-fenced isu-{_FENCES[box.fences[0]]}{" isu-closed" * len(box.fences[1:])}">{table}</div>'


def html(boxes: Sequence[Box], standalone: bool) -> str:
    body = "\n".join(f'<div class="isu-block">{markup(box)}</div>' for box in boxes)
    start = '<!doctype html>\n<meta charset="utf-8">\n<title>isu</title>\n' * standalone
    return f'{start}<style>\n{stylesheet()}</style>\n<div class="isu tex2jax_ignore mathjax_ignore">\n{body}\n</div>\n'
