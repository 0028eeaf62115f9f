"""Reads a CSV file into a table, checking each cell against its predicate's sort."""

import csv
import re
from collections.abc import Callable, Sequence
from datetime import date, time
from functools import cache
from io import StringIO
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from isu import limits
from isu.analysis.program import Program
from isu.analysis.report import Report
from isu.errors import Error, Source, Span, clipped, counted, listing, suggest
from isu.files import read, within
from isu.model import types as t
from isu.model.terms import Term, compound, constant, negate, number, string
from isu.resources.tables import Table
from isu.syntax import tree

_TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_HEADER_WITHIN = 20  # lines; a spreadsheet often has a title above its table


def folded(name: str) -> str:
    """New York, NEW_YORK and new-york are one name."""
    return re.sub(r"[\s_-]+", "-", normalize("NFKC", name).strip().casefold())


def read_table(name: tree.Pattern, folder: Path, program: Program, report: Report) -> Table:
    path = within(folder, name.name, name.span)
    text = read(path, limits.TABLE_BYTES, name.span)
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

    used = [index for index, cell in enumerate(header) if cell.strip()]
    columns = _columns([header[index] for index in used], predicates, name, lambda cell: place(0, cell))
    lines = {number: record for number, record in enumerate(records, 1) if "".join(record).strip()}
    for line, record in lines.items():
        if len(record) != len(used) and (len(record) <= used[-1] or _has_stray(record, used)):
            cause = f"this row has {counted(len(record), 'cell')}, but the header names {counted(len(used), 'column')}"
            raise Error(
                cause, place(line, record[0]), f'put a cell with "{delimiter}" in it in double quotes'
            )
    cells = list(zip(*lines.values(), strict=False)) or [()] * len(header)
    converted = []
    for index, predicate in zip(used, columns, strict=True):
        parse, meanings = _cell_parser(predicate, program, delimiter), {}
        for cell in dict.fromkeys(cells[index]):
            try:
                meanings[cell] = parse(cell.strip()) if cell.strip() else None
            except Error as error:
                report.error(error.cause, place([*lines][cells[index].index(cell)], cell), error.fix)
        converted.append(map(meanings.get, cells[index]))
    return Table(columns, list(zip(*converted, strict=True)))


def _has_stray(record: Sequence[str], used: Sequence[int]) -> bool:
    return any(cell.strip() for index, cell in enumerate(record) if index not in used)


def _find_header(text: str, predicates: dict[str, str]) -> tuple[str, int]:
    """The delimiter and the record with which the most cells name predicates."""
    candidates = [
        (sum(folded(cell) in predicates for cell in record), -index, delimiter == ",", delimiter)
        for delimiter in ",;\t|"
        for index, record in enumerate(
            islice(csv.reader(StringIO(text[:20_000]), delimiter=delimiter), _HEADER_WITHIN)
        )
    ]
    _, index, _, delimiter = max(candidates, default=(0, 0, True, ","))
    return delimiter, -index


def _columns(
    header: Sequence[str], predicates: dict[str, str], name: tree.Pattern, place: Callable[[str], Span]
) -> list[str]:
    if not header:
        raise Error(
            f"{name.name} has no header", name.span, "its first row names a predicate for each column"
        )
    columns = []
    for cell in header:
        if folded(cell) not in predicates:
            fix = suggest(cell, predicates.values()) or f"the predicates are {listing(predicates.values())}"
            raise Error(f"the column {clipped(cell, 60)} is not named after a predicate", place(cell), fix)
        if predicates[folded(cell)] in columns:
            raise Error(f"there are two columns for {predicates[folded(cell)]}", place(cell))
        columns.append(predicates[folded(cell)])
    return columns


def _cell_parser(predicate: str, program: Program, delimiter: str) -> Callable[[str], Term]:
    domain = program.domain
    sort = domain.predicates[predicate]
    members = {member.name: member for member in domain.individuals.get(sort or "", ())}
    loosely = cache(lambda: {folded(name): member for name, member in members.items()})

    def parse(cell: str) -> Term:
        if sort is None:
            if cell.lower() not in _TRUTH:
                raise Error(f"{predicate} is yes or no, not {clipped(cell, 60)}")
            return constant(predicate) if _TRUTH[cell.lower()] else negate(constant(predicate))
        if not members:
            return compound(predicate, _open_value(cell, domain.sorts[sort], predicate, delimiter))
        if not (member := members.get(cell) or loosely().get(folded(cell))):
            fix = suggest(cell, members) or f"add it to SORT: {sort}"
            raise Error(f"{clipped(cell, 60)} is not {t.a(sort)}, which {predicate} takes", fix=fix)
        return compound(predicate, member)

    return parse


def _open_value(cell: str, sort: t.Type, predicate: str, delimiter: str) -> Term:
    if sort == t.STRING:
        return string(cell)
    try:
        if sort in (t.DATE, t.TIME):
            return as_term(date.fromisoformat(cell) if sort == t.DATE else time.fromisoformat(cell.zfill(5)))
        # 1.234 is a thousand and more in half the world, so only a file with commas between cells may have it.
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}" + (r",\d{3}" if delimiter == "," else r"[.,]\d{3}"), cell):
            raise Error(
                f"{cell} could be a whole number or a fraction", fix="leave out the thousands separator"
            )
        cell = cell.replace("−", "-")
        value = number(int(cell) if cell.lstrip("-").isdigit() else float(cell.replace(",", ".")))
        if sort == t.REAL or (isinstance(value.value, int) and not re.search(r"[.,]\d{3}$", cell)):
            return value
    except ValueError:
        pass
    examples = {
        t.INT: "a whole number, like 1200",
        t.REAL: "a number, like 12.5",
        t.DATE: "a date, like 2027-05-31",
    }
    raise Error(f"{predicate} takes {examples.get(sort, 'a time, like 07:30')}, not {clipped(cell, 60)}")  # type: ignore[call-overload]


def as_term(value: float | date | time) -> Term:
    if isinstance(value, date):
        return compound("date", *map(number, (value.year, value.month, value.day)))
    return (
        compound("time", number(value.hour), number(value.minute))
        if isinstance(value, time)
        else number(value)
    )
