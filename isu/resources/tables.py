"""Tables whose columns are predicates, and finding the rows that agree with a set of propositions."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import merge
from itertools import repeat
from typing import TypeAlias

from isu.model.terms import Kind, Term, listed, negate

Row: TypeAlias = tuple[Term | None, ...]  # a proposition for each cell; an empty cell agrees with anything


def predicate_name(term: Term) -> str:
    """What a proposition or question is about."""
    while term.kind in (Kind.NEGATION, Kind.POLAR, Kind.WH):
        term = term.args[0]
    return term.name


class Table:
    def __init__(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        self.columns = {name: index for index, name in enumerate(columns)}
        self._rows = rows
        self._indexes: dict[tuple[int, ...], Mapping[tuple[bool, ...], Mapping[Row, list[int]]]] = {}

    def agreeing(self, asked: str, facts: Iterable[Term]) -> list[Term]:
        """The rows, each a list of propositions. What is known of the predicate asked about is set aside."""
        wanted: dict[int, Term] = {}
        excluded: set[Term] = set()
        for fact in facts:
            name = fact.name or predicate_name(fact)
            if name != asked and name in self.columns:
                if fact.kind is Kind.NEGATION and fact.args[0].args:
                    excluded.add(negate(fact))
                elif wanted.setdefault(self.columns[name], fact) is not fact:
                    return []
        columns = tuple(sorted(wanted))
        hits = [
            index.get(
                tuple(
                    [wanted[c] if is_filled else None for c, is_filled in zip(columns, filled, strict=True)]
                ),
                (),
            )
            for filled, index in self._index(columns).items()
        ]
        rows = map(self._rows.__getitem__, hits[0] if len(hits) == 1 else merge(*hits))
        return [listed([*filter(None, row)]) for row in rows if excluded.isdisjoint(row)]

    def _index(self, columns: tuple[int, ...]) -> Mapping[tuple[bool, ...], Mapping[Row, list[int]]]:
        """Row numbers by their cells in these columns, grouped by which of those cells are filled."""
        if columns not in self._indexes:
            by_cells: dict[Row, list[int]] = {}
            keys = (
                zip(*([row[c] for row in self._rows] for c in columns), strict=True)
                if columns
                else repeat(())
            )
            for number, key in zip(range(len(self._rows)), keys, strict=False):
                by_cells.setdefault(key, []).append(number)
            groups: dict[tuple[bool, ...], dict[Row, list[int]]] = {}
            for key, numbers in by_cells.items():
                groups.setdefault(tuple(map(bool, key)), {})[key] = numbers
            self._indexes[columns] = groups
        return self._indexes[columns]
