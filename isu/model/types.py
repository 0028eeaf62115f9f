"""Types of terms and of the state's fields. A `Signature` says what the named ones mean."""

from collections.abc import Iterable
from typing import TypeAlias

from attrs import frozen

from isu.errors import listing
from isu.model.terms import Kind, Term, notation, tag


@frozen(cache_hash=True)
class Named:
    """A theory's type (upper case) or a domain's sort (lower case)."""

    name: str

    def __str__(self) -> str:
        return self.name


@frozen
class Exactly:
    """Constants, numbers or strings, listed one by one."""

    members: frozenset[Term]

    def __str__(self) -> str:
        return listing(sorted(self.members, key=lambda term: term.key), "or")


@frozen(cache_hash=True)
class Form:
    """Terms of one shape, such as `ask(QUESTION)` or `~PROP`."""

    kind: Kind
    name: str
    args: tuple["Type", ...]

    @property
    def tag(self) -> str:
        return tag(self.kind, self.name, len(self.args))

    def __str__(self) -> str:
        if self.kind in (Kind.WH, Kind.ALTERNATIVE):
            return self.kind.value
        return notation(self.kind, self.name, [str(arg) for arg in self.args])


@frozen(cache_hash=True)
class Container:
    kind: str
    element: "Type"

    def __str__(self) -> str:
        return f"{self.kind}({self.element})"


@frozen(cache_hash=True)
class Map:
    key: "Type"
    value: "Type"

    def __str__(self) -> str:
        return f"MAP({self.key}, {self.value})"


@frozen(cache_hash=True)
class Record:
    fields: tuple[tuple[str, "Type"], ...]

    def __str__(self) -> str:
        return f"[{', '.join(f'{name}: {held}' for name, held in self.fields)}]"


@frozen(cache_hash=True)
class OneOf:
    options: tuple["Type", ...]

    def __str__(self) -> str:
        return listing(self.options, "or") or "nothing"


Type: TypeAlias = Named | Exactly | Form | Container | Map | Record | OneOf

ANY, PROP, QUESTION, ANSWER = map(Named, ("ANY", "PROP", "QUESTION", "ANSWER"))
INT, REAL, STRING, DATE, TIME = map(Named, ("INT", "REAL", "STRING", "DATE", "TIME"))
INDIVIDUAL, PREDICATE, REQUEST, OUTCOME = map(Named, ("INDIVIDUAL", "PREDICATE", "REQUEST", "OUTCOME"))
PREDICATION = Named("a domain's predicate with its value")  # what `P(V)` stands for; no file can name it
OPEN_SORTS = {"int": INT, "real": REAL, "text": STRING, "date": DATE, "time": TIME}


def exactly(*members: Term) -> Exactly:
    return Exactly(frozenset(members))


def one_of(options: Iterable[Type]) -> Type:
    flat = dict.fromkeys(part for o in options for part in (o.options if isinstance(o, OneOf) else (o,)))
    if ANY in flat:
        return ANY
    return next(iter(flat)) if len(flat) == 1 else OneOf(tuple(flat))


def a(what: object) -> str:
    """A type with its article, for messages."""
    text = str(what)
    if isinstance(what, Exactly | OneOf) or text.startswith("a "):
        return text
    return f"an {text}" if text[:1].lower() in "aeio" else f"a {text}"
