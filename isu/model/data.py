"""JSON's values as terms, and back."""

from collections.abc import Mapping
from typing import Any

from isu.model.terms import Kind, Term, constant, entries, keyed, listed, number, string

NONE = constant("none")
_NAMED = {NONE: None, constant("true"): True, constant("false"): False}


def well_formed(text: str) -> str:
    """An escape in JSON or YAML can stand for half a character, which no file can hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def from_data(value: Any) -> Term:
    if value is None or isinstance(value, bool):
        return constant(str(value).lower())
    if isinstance(value, Mapping):
        return keyed(Kind.MAP, [(from_data(str(key)), from_data(held)) for key, held in value.items()])
    if isinstance(value, list):
        return listed([*map(from_data, value)])
    return string(well_formed(value)) if isinstance(value, str) else number(value)


def to_data(term: Term) -> Any:
    """`join(List)` is one text made of several values. What JSON lacks is given in its notation."""
    if term.kind is Kind.MAP:
        return {key.name: to_data(value) for key, value in entries(term).items()}
    if term.kind is Kind.LIST:
        return [*map(to_data, term.args)]
    if term.tag == "join/1":
        return "".join(str(to_data(part)) for part in term.args[0].args)
    return str(term) if term.args else _NAMED.get(term, term.value)
