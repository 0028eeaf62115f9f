"""What a table's cell, or a value from a Python function, means under a predicate."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, time
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from isu import limits
from isu.analysis.domain import Domain
from isu.errors import Error, clipped, suggest
from isu.model import types as t
from isu.model.terms import EMPTY_LIST, Term, as_term, compound, constant, negate

Value: TypeAlias = Term | bool | int | float | str | date | time

# An empty cell must not agree with everything: in a spreadsheet it often means "as above".
UNKNOWN = EMPTY_LIST
SPECIAL = {"": UNKNOWN, "*": None}

_TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_EXAMPLES: dict[t.Type, str] = {
    t.INT: "a whole number, like 1200",
    t.REAL: "a number, like 12.5",
    t.DATE: "a date, like 2027-05-31",
    t.TIME: "a time, like 07:30",
}


def folded(name: str) -> str:
    """New York, NEW_YORK and new-york are one name."""
    return re.sub(r"[\s_-]+", "-", normalize("NFKC", name).strip().casefold())


def proposition(predicate: str, value: Value) -> Term:
    if isinstance(value, bool):
        return constant(predicate) if value else negate(constant(predicate))
    return compound(predicate, as_term(value))


class Column(NamedTuple):
    """Cells stay text until a look-up comes to them, so that a large table loads quickly."""

    cells: Sequence[str]
    meaning: Callable[[str], Term | None]


class CellReader:
    """`has_points` says that the file is known to write its fractions with a point."""

    def __init__(self, predicate: str, domain: Domain, has_points: bool) -> None:
        self.predicate, self.sort, self.has_points = predicate, domain.predicates[predicate], has_points
        self._members = {member.name: member for member in domain.individuals.get(self.sort or "", ())}
        self._type = domain.sorts.get(self.sort or "")

    def column(self, cells: Sequence[str], complain: Callable[[Error, int, str], None]) -> Column:
        """Check each different cell. A complaint gets the error, the row's index and the cell."""
        for cell in dict.fromkeys(cells):
            try:
                if cell.strip() not in SPECIAL:
                    self.value(cell)
            except Error as error:
                complain(error, cells.index(cell), cell)
        return Column(cells, cache(self._meaning))

    def _meaning(self, cell: str) -> Term | None:
        return SPECIAL[cell.strip()] if cell.strip() in SPECIAL else proposition(self.predicate, self.value(cell))

    @cached_property
    def _loosely(self) -> dict[str, Term]:
        return {folded(name): member for name, member in self._members.items()}

    def value(self, cell: str) -> Value:
        cell = cell.strip()
        if self._type is None:
            if cell.lower() not in _TRUTH:
                raise Error(f"{self.predicate} is yes or no, not {clipped(cell, 60)}")
            return _TRUTH[cell.lower()]
        if self._type == t.STRING:
            return cell
        if self._type in _EXAMPLES:
            return self._open_value(cell, self._type)
        if not (member := self._members.get(cell) or self._loosely.get(folded(cell))):
            for given in self._type.options[1:] if isinstance(self._type, t.OneOf) else ():
                with suppress(Error):
                    return cell if given == t.STRING else self._open_value(cell, given)
            fix = suggest(cell, self._members) or f"add it to SORT: {self.sort}"
            raise Error(f"{clipped(cell, 60)} is not {t.a(self.sort)}, which {self.predicate} takes", fix=fix)
        return member

    def _open_value(self, cell: str, sort: t.Type) -> Value:
        try:
            if sort in (t.DATE, t.TIME):
                return date.fromisoformat(cell) if sort == t.DATE else time.fromisoformat(cell.zfill(5))
            digits = cell.replace("−", "-")
            value = int(digits) if digits.lstrip("-").isdigit() else self._fraction(digits, sort)
            if abs(value) <= limits.NUMBER and (sort == t.REAL or value == int(value)):
                return value
        except ValueError:
            pass
        raise Error(f"{self.predicate} takes {_EXAMPLES[sort]}, not {clipped(cell, 60)}")

    def _fraction(self, cell: str, sort: t.Type) -> float:
        # In half the world, 1.234 is more than a thousand.
        marks = "," if self.has_points and sort == t.REAL else ".,"
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{marks}]\d{{3}}", cell):
            raise Error(f"{cell} could be a whole number or a fraction", fix="leave out the thousands separator")
        return float(cell.replace(",", "."))
