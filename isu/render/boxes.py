"""A layout that LaTeX, SVG and HTML all draw: lines of styled text, in grids with tall brackets."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from attrs import evolve, frozen

from isu.errors import width


class Run(NamedTuple):
    """`style` is one of `syntax.highlight`'s, or remark, holds or fails. `mark` is new or gone."""

    text: str
    style: str = "plain"
    mark: str = ""
    fact: tuple[str, str] | None = None  # the path and the term that this is a piece of


@frozen
class Line:
    runs: Sequence[Run] = ()
    indent: int = 0
    upright: bool = False  # turned by a right angle, to head a narrow column


@frozen
class Grid:
    """Rows with the same number of cells. `fences` are an opening bracket, and perhaps a closing one.

    A `ruled` grid is a table, whose first row is its head.
    """

    rows: Sequence[Sequence["Box"]]
    fences: str = ""
    ruled: bool = False


Point: TypeAlias = tuple[float, float]


@frozen
class Label:
    """A box around a point. `frame` is none, single, double or dashed."""

    centre: Point
    box: "Box"
    frame: str = "none"


@frozen
class Picture:
    """Measured in ems from the top left. An arrow is a run of cubic curves, and then its tip."""

    size: Point
    labels: Sequence[Label]
    arrows: Sequence[Sequence[Point]]


Box: TypeAlias = Line | Grid | Picture
_MORE = Line([Run("⋮", "sign")])


def line(text: str, style: str = "plain") -> Line:
    return Line([Run(text, style)])


def column(boxes: Iterable[Box], fences: str = "") -> Box:
    rows = [[box] for box in boxes]
    return rows[0][0] if len(rows) == 1 and not fences else Grid(rows or [[Line()]], fences)


def length(runs: Iterable[Run]) -> int:
    """In characters of average width. Small capitals are wider."""
    return sum(
        round((len(r.text) if r.text.isascii() else width(r.text)) * (1 + 0.2 * (r.style == "field"))) for r in runs
    )


def is_centred(row: Sequence[Box]) -> bool:
    """A label stands at the middle of a tall bracket, but at the top of plain lines."""
    return any(isinstance(cell, Grid) and cell.fences for cell in row)


def _height(box: Box) -> float:
    if isinstance(box, Grid):
        return sum(max(map(_height, row)) for row in box.rows) + 0.5 * bool(box.fences)
    return length(box.runs) / 2.2 if isinstance(box, Line) and box.upright else 1


def pages(box: Box, most: float) -> Iterator[Box]:
    """The box in pieces of at most so many lines. Each repeats the labels of what goes on in it."""
    if not isinstance(box, Grid) or _height(box) <= most:
        yield box
        return
    head, rows, used = [*box.rows[: box.ruled]], list[Sequence[Box]](), 0.0
    room = max(most - 0.5 * bool(box.fences) - _height(Grid(head)), 8)
    more = [[_MORE, *[Line()] * (len(box.rows[0]) - 1)]] * bool(box.fences)
    for row in box.rows[box.ruled :]:
        tallest = max(row, key=_height)
        for index, part in enumerate(pages(tallest, room)):
            if rows and (index or used + _height(part) > room):
                dots = more * (not index)  # a cell that is cut has its own
                yield evolve(box, rows=[*head, *rows, *dots])
                rows, used = [*dots], 0
            rows.append([part if cell is tallest else cell for cell in row])
            used += _height(part)
    yield evolve(box, rows=[*head, *rows])
