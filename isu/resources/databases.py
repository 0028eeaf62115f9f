"""Reads the tables of an SQLite file into columns."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from isu import limits
from isu.analysis.program import Program
from isu.analysis.report import Report
from isu.errors import Error, closest
from isu.files import require, within
from isu.resources.cells import CellReader, Column, folded
from isu.syntax import tree


def _takers(program: Program, header: Sequence[str], cells: set[str]) -> list[str]:
    """The predicates that a table with some has no column for, and of whose sort all these cells are."""
    domain, titles, values = program.domain, {*map(folded, header)}, {*map(folded, cells)} - {"*"}
    if not values or all(map(str.isdecimal, values)) or titles.isdisjoint(map(folded, domain.predicates)):
        return []
    lacking = ((name, sort) for name, sort in domain.predicates.items() if sort and folded(name) not in titles)
    return [name for name, sort in lacking if values <= {folded(one.name) for one in domain.individuals.get(sort, ())}]


def read_database(name: tree.Pattern, folder: Path, program: Program, report: Report) -> list[dict[str, Column]]:
    """Each table that has a column named after a predicate. Its other columns, such as an id, are skipped."""
    path, predicates = within(folder, name.name, name.span), {folded(p): p for p in program.domain.predicates}
    require(path, limits.TABLE_BYTES, name.span)

    def complain(table: str, error: Error, row: int, _: str) -> None:
        report.error(f"in row {row + 1} of {table}: {error.cause}", name.span, error.fix)

    found = []
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            # Not views or virtual tables: a stranger's could run for ever.
            plain = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite_%'"
            for (table,) in database.execute(plain).fetchall():
                cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                header, rows, columns = [column[0] for column in cursor.description], cursor.fetchall(), {}
                for index, title in enumerate(header):
                    if predicate := predicates.get(folded(title)):
                        cells = ["" if row[index] is None else str(row[index]) for row in rows]
                        reader = CellReader(predicate, program.domain, has_points=True)
                        columns[predicate] = reader.column(cells, partial(complain, table))
                    elif title.startswith("#"):
                        continue
                    elif meant := closest(title, predicates.values(), 0.8):
                        cause = f"the column {title} of {table} is not named after a predicate"
                        report.error(cause, name.span, f"did you mean {meant}?")
                    elif takers := _takers(
                        program, header, {str(row[index]) for row in rows if row[index] is not None}
                    ):
                        cause = f"the column {title} of {table} would be skipped, though it holds values of {takers[0]}"
                        report.error(
                            cause, name.span, "name it after its predicate, or begin its name with # to skip it"
                        )
                found += [columns] if columns else []
    except sqlite3.Error as error:
        raise Error(f"{name.name} cannot be read as an SQLite database: {error}", name.span) from None
    if not found:
        raise Error(f"no table in {name.name} has a column that is named after a predicate", name.span)
    return found
