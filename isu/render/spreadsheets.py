"""CSV for a spreadsheet, in which text stays text."""

import csv
from collections.abc import Iterable
from io import StringIO


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    writer = csv.writer(text := StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in rows)
    return "\ufeff" + text.getvalue()  # by which a spreadsheet knows UTF-8


def _inert(cell: object) -> object:
    """A spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
