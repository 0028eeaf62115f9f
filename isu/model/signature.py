"""What the types of one theory and one domain hold."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, time
from functools import lru_cache, partial
from itertools import product

from attrs import Factory, define

from isu import limits
from isu.errors import Error
from isu.model.containers import arranged
from isu.model.terms import FRACTION, INTEGER, Kind, Term, build, constant, entries, keyed, listed, tag, unless_empty
from isu.model.types import (
    ANY,
    DATE,
    INDIVIDUAL,
    INT,
    OPEN_SORTS,
    OUTCOME,
    PREDICATION,
    REAL,
    STRING,
    TIME,
    Container,
    Exactly,
    Form,
    Map,
    Named,
    OneOf,
    Record,
    Type,
)

_OPEN_TAGS = {INT: {INTEGER}, REAL: {INTEGER, FRACTION}, STRING: {tag(Kind.STRING)}}
CALENDAR = {"date/3": (DATE, date), "time/2": (TIME, time)}
Shape = Form | Container | Map | Record


@define
class Extent:
    """A type with its names and unions multiplied out."""

    names: set[Named] = Factory(set)
    members: set[Term] = Factory(set)
    open: set[str] = Factory(set)  # the tags of numbers and strings that it holds without exception
    shapes: dict[str, list[Shape]] = Factory(dict)


class Signature:
    def __init__(self, definitions: Mapping[str, Sequence[Type]]) -> None:
        self.definitions = definitions
        self._extents: dict[Type, Extent] = {}
        self._overlaps: dict[tuple[Type, Type], bool] = {}
        self.fit = lru_cache(maxsize=4096)(self._fit)  # without it, overlapping alternatives take exponential time
        self._fitters: dict[Type, Callable[[Term], Term | None]] = {}

    def resolve(self, type_: Type) -> Type:
        """The record, container or map that a name stands for; any other type as it is."""
        inner, seen = type_, set()
        while isinstance(inner, Named) and inner not in seen:
            seen.add(inner)
            options = self.definitions.get(inner.name, ())
            if len(options) == 1:
                inner = options[0]
        return inner if isinstance(inner, Record | Container | Map) else type_

    def extent(self, type_: Type) -> Extent:
        if type_ not in self._extents:
            extent, todo = Extent(), [type_]
            while todo:
                part = todo.pop()
                if isinstance(part, Named):
                    if part not in extent.names:
                        extent.names.add(part)
                        extent.open |= _OPEN_TAGS.get(part, set())
                        todo += reversed(self.definitions.get(part.name, ()))
                elif isinstance(part, OneOf):
                    todo += reversed(part.options)
                elif isinstance(part, Exactly):
                    extent.members |= part.members
                else:
                    extent.shapes.setdefault(_tag(part), []).append(part)
            self._extents[type_] = extent
        return self._extents[type_]

    def fitter(self, type_: Type) -> Callable[[Term], Term | None]:
        """`fit` for one type, remembering its recent answers."""
        if type_ not in self._fitters:
            self._fitters[type_] = lru_cache(maxsize=1024)(partial(self._fit, type_))
        return self._fitters[type_]

    def _fit(self, type_: Type, term: Term) -> Term | None:
        """The term as this type holds it, with any sets inside it in order; None if it is not of the type."""
        extent = self.extent(type_)
        if term in extent.members or term.tag in extent.open or ANY in extent.names:
            return term
        for shape in extent.shapes.get(term.tag, ()):
            if fitted := self._fit_shape(shape, term):
                name, check = CALENDAR.get(term.tag, (None, None))
                return None if name in extent.names and not _exists(check, term) else fitted
        return None

    def _fit_shape(self, shape: Shape, term: Term) -> Term | None:
        types = self.arguments(shape, term.args)
        args = [arg for arg in map(self.fit, types, term.args) if arg]
        if len(args) < len(term.args):
            return None
        if isinstance(shape, Container):
            return listed(arranged(shape.kind, args)) if len(args) <= limits.MEMBERS else None
        if isinstance(shape, Record | Map):
            values = [unless_empty(v) if self.can_be_empty(t) else v for v, t in zip(args, types, strict=True)]
            return keyed(term.kind, zip(args[::2], values[1::2], strict=True))
        return build(term.kind, term.name, *args)

    def can_be_empty(self, type_: Type) -> bool:
        return isinstance(self.resolve(type_), Container | Map | Record)

    @staticmethod
    def arguments(shape: Shape, args: Sequence[object]) -> Sequence[Type]:
        """The type of each argument of a term of this shape. A record's field names must be terms."""
        if isinstance(shape, Container):
            return [shape.element] * len(args)
        if isinstance(shape, Map):
            return [shape.key, shape.value] * (len(args) // 2)
        if isinstance(shape, Record):
            fields: dict[object, Type] = {constant(name): held for name, held in shape.fields}
            return [part for name in args[::2] for part in (ANY, fields.get(name, OneOf(())))]
        return shape.args * len(args) if shape.kind is Kind.ALTERNATIVE else shape.args

    def overlap(self, one: Type, other: Type) -> bool:
        """Could a term be of both types, in this domain or another that the theory might run with?"""
        if one == other or ANY in (one, other):
            return True
        if (one, other) not in self._overlaps:
            self._overlaps[one, other] = True  # what a recursive type assumes of itself
            first, second = self.extent(one), self.extent(other)
            self._overlaps[one, other] = bool(
                first.names & second.names
                or ANY in first.names | second.names
                or first.members & second.members
                or _opens_to(first, second)
                or _opens_to(second, first)
                or any(
                    self._shapes_overlap(left, right)
                    for shared in first.shapes.keys() & second.shapes.keys()
                    for left, right in product(first.shapes[shared], second.shapes[shared])
                )
            )
        return self._overlaps[one, other]

    def _shapes_overlap(self, left: Shape, right: Shape) -> bool:
        if isinstance(left, Record) and isinstance(right, Record):
            return not dict(left.fields).keys().isdisjoint(dict(right.fields))
        return all(map(self.overlap, self.arguments(left, "kv"), self.arguments(right, "kv")))

    def has_spellings(self, type_: Type) -> bool:
        """Can one value of this type be written in several ways, as a set or a record can?"""
        seen, todo = set(), [type_]
        while todo:
            if (part := todo.pop()) not in seen:
                seen.add(part)
                for shape in (shape for group in self.extent(part).shapes.values() for shape in group):
                    if isinstance(shape, Record | Map) or (isinstance(shape, Container) and shape.kind.endswith("SET")):
                        return True
                    todo += self.arguments(shape, "kv")
        return False


def inside(term: Term | None, keys: Sequence[Term]) -> Term | None:
    """What a record or map holds under a run of keys."""
    for key in keys:
        term = entries(term).get(key)
    return term


def replaced(term: Term | None, steps: Sequence[tuple[Kind, Term]], value: Term | None) -> Term | None:
    """The record or map with another value under a run of keys."""
    if not steps:
        return value
    (kind, key), held = steps[0], entries(term)
    if value and key not in held and len(held) >= limits.MEMBERS:
        raise Error(f"a map cannot hold more than {limits.MEMBERS:,} keys")
    return unless_empty(keyed(kind, [*held.items(), (key, replaced(held.get(key), steps[1:], value))]))


def _tag(shape: Shape) -> str:
    if isinstance(shape, Form):
        return shape.tag
    return tag({Container: Kind.LIST, Map: Kind.MAP, Record: Kind.RECORD}[type(shape)])


def _opens_to(one: Extent, other: Extent) -> bool:
    if INDIVIDUAL in one.names and not other.names.isdisjoint(OPEN_SORTS.values()):
        return True
    if OUTCOME in one.names and PREDICATION in other.names:
        return True
    return bool(one.open) and bool(one.open & other.open or any(m.tag in one.open for m in other.members))


def _exists(check: Callable[..., object] | None, term: Term) -> bool:
    try:
        return bool(check and check(*(arg.value for arg in term.args)))
    except (ValueError, OverflowError, TypeError):
        return False
