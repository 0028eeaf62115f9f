"""Tables, as aligned lines, or as CSV in which text stays text."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO

from isu.errors import width


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(width, cells)) for cells in zip(*rows, strict=True)]
    padded = ((cell + " " * (n - width(cell)) for cell, n in zip(row, widths, strict=True)) for row in rows)
    return ("   ".join(cells).rstrip() for cells in padded)


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    writer = csv.writer(text := StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in rows)
    return "\ufeff" + text.getvalue()  # by which a spreadsheet knows UTF-8


def _inert(cell: object) -> object:
    """A spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
