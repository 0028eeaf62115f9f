"""Reads a CSV file into columns, checking each cell against its predicate's sort."""

import csv
from collections.abc import Callable, Sequence
from io import StringIO
from itertools import islice
from pathlib import Path

from isu import limits
from isu.analysis.program import Program
from isu.analysis.report import Report
from isu.errors import Error, Source, Span, clipped, counted, lookalike, suggest
from isu.files import read, within
from isu.resources.cells import CellReader, Column, folded
from isu.syntax import tree

_HEADER_WITHIN = 20  # lines; a spreadsheet often has a title above its table


def read_csv(name: tree.Pattern, folder: Path, program: Program, report: Report) -> dict[str, Column]:
    path = within(folder, name.name, name.span)
    text = read(path, limits.TABLE_BYTES, name.span)
    if text.count("\n") > limits.ROWS:
        raise Error(f"{path.name} has more than {limits.ROWS:,} lines", name.span, "look it up with a function instead")
    source, predicates = Source(str(path), text), {folded(p): p for p in program.domain.predicates}
    try:
        delimiter, skipped = _find_header(text, predicates)
        header, *records = list(csv.reader(StringIO(text), delimiter=delimiter))[skipped:] or [[]]
    except csv.Error as error:
        raise Error(f"{path.name} cannot be read as CSV: {error}", name.span) from None

    def place(record: int, cell: str) -> Span:
        reader = csv.reader(lines := StringIO(text), delimiter=delimiter)
        for _ in islice(reader, skipped + record):
            pass
        start = max(text.find(cell, lines.tell()), lines.tell())
        return Span(source, start, start + len(cell))

    named = [index for index, cell in enumerate(header) if cell.strip()]
    used = [index for index in named if not header[index].lstrip().startswith("#")]
    columns = _columns([header[index] for index in used], predicates, name, lambda cell: place(0, cell))
    lines = {number: record for number, record in enumerate(records, 1) if "".join(record).strip()}
    for line, record in lines.items():
        if (len(record) != len(named) or len(named) != len(header)) and (
            len(record) <= used[-1] or _has_stray(record, named)
        ):
            cause = f"this row has {counted(len(record), 'cell')}, but the header names {counted(len(named), 'column')}"
            raise Error(
                cause,
                place(line, record[0]),
                lookalike(delimiter.join(record)) or f'put a cell with "{delimiter}" in it in double quotes',
            )
    cells = list(zip(*lines.values(), strict=False)) or [()] * len(header)

    def complain(error: Error, row: int, cell: str) -> None:
        report.error(error.cause, place([*lines][row], cell), lookalike(cell) or error.fix)

    return {
        predicate: CellReader(predicate, program.domain, delimiter == ",").column(cells[index], complain)
        for index, predicate in zip(used, columns, strict=True)
    }


def _has_stray(record: Sequence[str], used: Sequence[int]) -> bool:
    return any(cell.strip() for index, cell in enumerate(record) if index not in used)


def _find_header(text: str, predicates: dict[str, str]) -> tuple[str, int]:
    """The delimiter and the record with which the most cells name predicates."""
    candidates = [
        (sum(folded(cell) in predicates for cell in record), -index, delimiter == ",", delimiter)
        for delimiter in ",;\t|"
        for index, record in enumerate(islice(csv.reader(StringIO(text[:20_000]), delimiter=delimiter), _HEADER_WITHIN))
    ]
    _, index, _, delimiter = max(candidates, default=(0, 0, True, ","))
    return delimiter, -index


def _columns(
    header: Sequence[str], predicates: dict[str, str], name: tree.Pattern, place: Callable[[str], Span]
) -> list[str]:
    if not header:
        raise Error(f"{name.name} has no header", name.span, "its first row names a predicate for each column")
    columns = []
    for cell in header:
        if folded(cell) not in predicates:
            fix = (
                lookalike(cell)
                or suggest(cell, predicates.values())
                or "declare it with PRED:, or begin its name with # to skip it"
            )
            raise Error(f"the column {clipped(cell, 60)} is not named after a predicate", place(cell), fix)
        if predicates[folded(cell)] in columns:
            raise Error(f"there are two columns for {predicates[folded(cell)]}", place(cell))
        columns.append(predicates[folded(cell)])
    return columns
