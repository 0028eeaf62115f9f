"""Boxes as SVG. Text stays text, so its widths are estimated, from those of Times."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate

from isu.errors import width
from isu.render.boxes import Box, Grid, Line, Picture, Point, Run, is_centred

FRAME = 0.45  # between a label and its frame; all lengths are in ems
_PIXELS, _LINE, _BASE, _GAP, _INDENT, _FENCE, _SKIP = 16, 1.3, 0.95, 0.45, 1.0, 0.65, 0.25
_WIDTHS = {
    " .,|'": 0.25,
    ":;ijlt/": 0.28,
    "✓✗⋮": 0.75,
    "()[]{}⟨⟩-frI!": 0.35,
    'acez?s"': 0.45,
    "mw": 0.76,
    "MW@": 0.93,
    "=<>+−×≠≤≥¬": 0.6,
}
_CHARACTERS = {char: size for chars, size in _WIDTHS.items() for char in chars}
_SCALES = {"field": 0.8, "label": 0.8, "name": 1.08, "keyword": 1.08}
_ITALIC, _GREY = 'font-style="italic"', 'fill="#555"'
_STYLES = {
    **dict.fromkeys(("name", "keyword"), 'font-weight="bold"'),
    **dict.fromkeys(("field", "label"), f'font-size="{_SCALES["field"] * _PIXELS}"'),
    "variable": _ITALIC,
    "comment": f"{_ITALIC} {_GREY}",
    "remark": _GREY,
    "holds": 'fill="#176b3a"',
    "fails": 'fill="#b3261e"',
    "code": 'font-family="monospace"',
}
# Left brackets, by a width w and a height h. The right ones are their mirror images.
_FENCES = {
    "[": lambda w, h: f"m{w} 0h{-w}v{h}h{w}",
    "⟨": lambda w, h: f"m{w} 0l{-w} {h / 2}l{w} {h / 2}",
    "{": lambda w, h: "m{0} 0q{1} 0 {1} 4v{3}q0 4 {1} 4q{2} 0 {2} 4v{3}q0 4 {2} 4".format(w, -w / 2, w / 2, h / 2 - 8),
}


def _advance(run: Run) -> float:
    if run.style == "code":
        return 0.61 * width(run.text)
    sizes = (_CHARACTERS.get(c) or (0.7 if c.isupper() else 0.5 if c.isascii() else 0.55 * width(c)) for c in run.text)
    return sum(sizes) * _SCALES.get(run.style, 1)


def measure(box: Box) -> Point:
    return _laid(box)[0]


def _px(*lengths: float) -> list[float]:
    return [round(length * _PIXELS, 1) for length in lengths]


def _at(x: float, y: float, content: str) -> str:
    return '<g transform="translate({} {})">{}</g>'.format(*_px(x, y), content) if content and (x or y) else content


def _stroke(path: str, more: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="#000" stroke-width="0.8"{more}/>'


def _laid(box: Box) -> tuple[Point, str]:
    """Its size, and its drawing with the top left at the origin."""
    if isinstance(box, Line):
        across, spans = box.indent * _INDENT + sum(map(_advance, box.runs)), "".join(map(_span, box.runs))
        place = 'transform="translate({} {})"'.format(*_px(box.indent * _INDENT, _BASE))
        if box.upright:
            place = 'transform="translate({} {}) rotate(-90)"'.format(*_px(_BASE, across))
        # In another face than Times, the line is squeezed into the same room.
        fit = 'textLength="{}" lengthAdjust="spacingAndGlyphs"'.format(*_px(across - box.indent * _INDENT))
        return (_LINE, across) if box.upright else (across, _LINE), spans and f"<text {place} {fit}>{spans}</text>"
    return _grid(box) if isinstance(box, Grid) else (box.size, "".join(_picture(box)))


def _span(run: Run) -> str:
    looks = _STYLES.get(run.style, "") + ' text-decoration="underline"' * (run.mark == "new")
    return f"<tspan {looks.strip()}>{escape(run.text)}</tspan>" if looks else escape(run.text)


def _grid(grid: Grid) -> tuple[Point, str]:
    cells = [[_laid(cell) for cell in row] for row in grid.rows]
    widths = [max(size[0] for size, _ in cells_below) + _GAP for cells_below in zip(*cells, strict=True)]
    lefts, y, parts = [*accumulate(widths, initial=_FENCE * bool(grid.fences))], 0.1 * bool(grid.fences), list[str]()
    across = lefts[-1] - _GAP + _FENCE * (len(grid.fences) > 1)
    for index, (row, laid) in enumerate(zip(grid.rows, cells, strict=True)):
        is_head, is_tall = grid.ruled and not index, is_centred(row)
        down = max(size[1] for size, _ in laid) + _SKIP * (is_tall or is_head)
        if grid.ruled and index % 2:
            parts.append('<rect y="{}" width="{}" height="{}" fill="#f1f1f1"/>'.format(*_px(y, across, down)))
        share = 0.5 if is_tall else 1 if is_head else 0
        parts += [
            _at(x, y + (down - size[1] - _SKIP * is_head) * share, text)
            for x, (size, text) in zip(lefts, laid, strict=False)
        ]
        y += down
        parts += [_stroke("M0 {}h{}".format(*_px(y, across)))] * is_head
    y += 0.1 * bool(grid.fences)
    for x, way in ((0.1, 1), (across - 0.1, -1))[: len(grid.fences)]:
        left, top, wide, tall = _px(x, 0.1, 0.35 * way, y - 0.2)
        parts.append(_stroke(f"M{left} {top}{_FENCES[grid.fences[0]](wide, tall)}"))
    return (across, y), "".join(parts)


def _picture(picture: Picture) -> Iterator[str]:
    for arrow in picture.arrows:
        first, *curves, tip = ("{} {}".format(*_px(*point)) for point in arrow)
        yield _stroke(f"M{first}C{' '.join(curves)}L{tip}", ' marker-end="url(#isu-tip)"')
    yield '<marker id="isu-tip" refX="10" refY="4" markerWidth="10" markerHeight="8" orient="auto">'
    yield '<path d="M0 0L10 4L0 8z"/></marker>'
    for label in picture.labels:
        (across, down), text = _laid(label.box)
        x, y = label.centre[0] - across / 2, label.centre[1] - down / 2
        for gap in {"none": (), "double": (FRAME, FRAME - 0.2)}.get(label.frame, (FRAME,)):
            place = 'x="{}" y="{}" width="{}" height="{}"'.format(
                *_px(x - gap, y - gap, across + 2 * gap, down + 2 * gap)
            )
            dashes = ' stroke-dasharray="4 3"' * (label.frame == "dashed")
            yield f'<rect {place} rx="7" fill="#f1f1f1" stroke="#000" stroke-width="0.8"{dashes}/>'
        yield _at(x, y, text)


def svg(boxes: Sequence[Box]) -> str:
    laid = [_laid(box) for box in boxes]
    tops = [*accumulate((size[1] + 0.7 for size, _ in laid), initial=0.7)]
    across, down = _px(max((size[0] for size, _ in laid), default=0) + 1.4, tops[-1])
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" viewBox="0 0 {across} {down}"'
            f' font-family="Times New Roman, Liberation Serif, Times, serif" font-size="{_PIXELS}"'
            ' xml:space="preserve" style="white-space: pre">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *(_at(0.7, top, text) for top, (_, text) in zip(tops, laid, strict=False)),
            "</svg>\n",
        ]
    )
