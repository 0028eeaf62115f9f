"""Tables whose columns are predicates, and finding the rows that agree with a set of propositions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import merge
from itertools import repeat
from typing import NamedTuple, TypeAlias

from isu.model.terms import Kind, Term, listed, negate
from isu.resources.cells import UNKNOWN

Cells: TypeAlias = tuple[Term | None, ...]  # a proposition for each; None for a *, which agrees with anything
Index: TypeAlias = Mapping[tuple[bool, ...], Mapping[Cells, list[int]]]


class Column(NamedTuple):
    """Cells stay text until a look-up comes to them, so that a large table loads quickly."""

    cells: Sequence[str]
    meaning: Callable[[str], Term | None]


def predicate_name(term: Term) -> str:
    """What a proposition or question is about."""
    while term.kind in (Kind.NEGATION, Kind.POLAR, Kind.WH):
        term = term.args[0]
    return term.name


class Table:
    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns
        self._size = len(next(iter(columns.values())).cells)
        self._indexes: dict[tuple[str, ...], Index] = {}

    def agreeing(self, asked: str, facts: Iterable[Term]) -> list[Term]:
        """The rows, each a list of propositions. What is known of the predicate asked about is set aside."""
        wanted: dict[str, Term] = {}
        excluded: set[Term] = set()
        for fact in facts:
            name = fact.name or predicate_name(fact)
            if name != asked and name in self.columns:
                if fact.kind is Kind.NEGATION and fact.args[0].args:
                    excluded.add(negate(fact))
                elif wanted.setdefault(name, fact) is not fact:
                    return []
        hits = [
            index.get(tuple([fact for fact, is_filled in zip(wanted.values(), filled, strict=True) if is_filled]), ())
            for filled, index in self._index(tuple(wanted)).items()
        ]
        rows = map(self._row, hits[0] if len(hits) == 1 else merge(*hits))
        return [listed(row) for row in rows if excluded.isdisjoint(row)]

    def _row(self, number: int) -> list[Term]:
        facts = (meaning(cells[number]) for cells, meaning in self.columns.values())
        return [fact for fact in facts if fact and fact is not UNKNOWN]

    def _index(self, names: tuple[str, ...]) -> Index:
        """Row numbers by their cells in these columns, grouped by which of those cells are filled."""
        if names not in self._indexes:
            columns = [map(self.columns[name].meaning, self.columns[name].cells) for name in names]
            by_cells: dict[Cells, list[int]] = {}
            for number, key in enumerate(zip(*columns, strict=True) if names else repeat((), self._size)):
                by_cells.setdefault(key, []).append(number)
            groups: dict[tuple[bool, ...], dict[Cells, list[int]]] = {}
            for key, numbers in by_cells.items():
                filled = tuple(map(bool, key))
                groups.setdefault(filled, {})[key if all(filled) else tuple(filter(None, key))] = numbers
            self._indexes[names] = groups
        return self._indexes[names]
