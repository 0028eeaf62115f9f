"""Compiles paths: which slot each leads to, how it is read, and how it is written without breaking a type."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, TypeAlias

from attrs import frozen

from isu.analysis.program import Program
from isu.engine import relations
from isu.engine.code import Function, Step, packed
from isu.engine.patterns import PatternCompiler, Scope, Slot, Slots, Value
from isu.errors import Error, Span, clipped
from isu.model import terms
from isu.model.containers import EMPTY
from isu.model.signature import inside, replaced
from isu.model.state import in_slot
from isu.model.terms import Kind, Term
from isu.model.types import Container, Map, Record, Type, a
from isu.syntax import tree

_BLANKS: dict[type, Term] = {Container: terms.EMPTY_LIST, Map: terms.EMPTY_MAP, Record: terms.EMPTY_RECORD}


@frozen
class Entry:
    """A place inside a map. Each step has the kind of what it indexes, code for the key, and the key's type."""

    slot: str
    steps: tuple[tuple[Kind, str, Type | None], ...]
    type: Type


Place: TypeAlias = Slot | Slots | Entry


class PlaceCompiler(PatternCompiler):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        root = self._place(program.layout.root, "")
        assert isinstance(root, Slots)
        self.fields = root.fields
        self._has_spellings = cache(program.signature.has_spellings)
        self._guards: dict[tuple[Type, bool], Callable[[Term], Any]] = {}

    def _place(self, type_: Type, path: str) -> Slot | Slots:
        if isinstance(type_, Record):
            return Slots({n: self._place(held, f"{path}.{n}".lstrip(".")) for n, held in type_.fields}, type_)
        return Slot(f"s[{self.program.layout.slots[path][0]}]", type_)

    def locate(self, path: tree.Expression, scope: Scope) -> Place | str:
        root, *steps = tree.steps(path)
        assert isinstance(root, tree.Name)
        place: Place | str = self.fields.get(root.name) or scope[root.name]
        if steps and root.name not in self.fields and not isinstance(place, Slots):
            place = Entry(self.term(scope[root.name]), (), self.program.ontology.roots[path])
        for step in steps:
            assert not isinstance(place, str)
            place = self.below(place, step.name if isinstance(step, tree.Name) else self.key(place, step, scope))
        return place

    def key(self, place: Place, node: tree.Expression, scope: Scope) -> str:
        assert isinstance(place.type, Map)
        return self.as_held(node, place.type.key, scope)

    def below(self, place: Place, step: str) -> Place:
        """A record's field by name, or a map's entry by the code for its key."""
        if isinstance(place, Slots):
            return place.fields[step]
        slot, steps = (place.slot, place.steps) if isinstance(place, Entry) else (place.code, ())
        if isinstance(place.type, Map):
            return Entry(slot, (*steps, (Kind.MAP, step, place.type.key)), place.type.value)
        assert isinstance(place.type, Record)
        key = self.constant(terms.constant(step))
        return Entry(slot, (*steps, (Kind.RECORD, key, None)), dict(place.type.fields)[step])

    def value(self, place: Place | str) -> Value:
        if not isinstance(place, Entry):
            return place
        found = self.call(inside, place.slot, packed(key for _, key, _ in place.steps))
        blank = _BLANKS.get(type(place.type))
        return f"({found} or {self.constant(blank)})" if blank else found

    def members(self, place: Place | str) -> str:
        """Code for a sequence of what `in` finds there. For a variable that holds no list, it gives None."""
        if isinstance(place, Slot) and isinstance(place.type, Container):
            return place.code
        return self.call(relations.members, self.term(self.value(place)))

    def as_held(self, node: tree.Expression, type_: Type, scope: Scope) -> str:
        """Code for a known term as a place of this type would hold it, with the sets in it in their order."""
        code, signature = self.build(node, scope), self.program.signature
        return f"({self.call(signature.fitter(type_), code)} or {code})" if self._has_spellings(type_) else code

    def snapshot(self, f: Function, place: Slot | Slots, steps: list[Step]) -> Slot | Slots:
        """Keep what the slots hold now, since effects may change them before the variable is used."""
        if isinstance(place, Slots):
            return Slots({name: self.snapshot(f, part, steps) for name, part in place.fields.items()}, place.type)
        steps.append(Step(f"({(local := f.fresh())} := {place.code}) is not False"))
        return Slot(local, place.type)

    def guard(self, type_: Type, for_slot: bool = False) -> Callable[[Term], Any]:
        """A function that lets through only terms of the type; `for_slot`, in the form that a slot keeps."""
        if (type_, for_slot) not in self._guards:
            fit = self.program.signature.fit

            def checked(term: Term) -> Any:
                if not (fitted := fit(type_, term)):
                    raise Error(f"{clipped(term)} is not {a(type_)}")
                return in_slot(fitted, type_) if for_slot else fitted

            self._guards[type_, for_slot] = lru_cache(maxsize=1024)(checked)
        return self._guards[type_, for_slot]

    def checked(self, code: str, type_: Type, for_slot: bool = False) -> str:
        known = self.module.namespace.get(code)
        if isinstance(known, Term) and self.program.signature.fit(type_, known):
            return self.constant(self.guard(type_, for_slot)(known))
        return self.call(self.guard(type_, for_slot), code)

    def store(self, f: Function, place: Place, value: Value | None, span: Span) -> None:
        """Set a place, or with None clear it."""
        if isinstance(place, Entry):
            self.store_entry(f, place, self.checked(self.term(value), place.type) if value else None, span)
        elif isinstance(place, Slot):
            if value is None:
                code = self.constant(EMPTY) if isinstance(place.type, Container) else "None"
            elif isinstance(value, Slot) and value.type == place.type:
                code = value.code
            else:
                code = self.checked(self.term(value), place.type, for_slot=True)
            f.line(f"{place.code} = {code}", span)
        elif value is None or (isinstance(value, Slots) and value.fields.keys() == place.fields.keys()):
            for name, part in place.fields.items():
                self.copy(f, part, value and value.fields[name], span)
        else:
            f.line(f"{(whole := f.fresh())} = {self.checked(self.term(value), place.type)}", span)
            self._unpack(f, place, whole, [])

    def copy(self, f: Function, place: Place, value: Value | None, span: Span) -> None:
        """`store`, for a value that may be unset."""
        is_same = isinstance(value, Slot) and isinstance(place, Slot) and value.type == place.type
        if isinstance(value, str | Slot) and not is_same:
            with f.block(f"if {(local := f.fresh())} := {self.term(value)}:", span):
                self.store(f, place, local, span)
            with f.block("else:"):
                self.store(f, place, None, span)
        else:
            self.store(f, place, value, span)

    def _unpack(self, f: Function, place: Slot | Slots, whole: str, keys: list[str]) -> None:
        if isinstance(place, Slots):
            for name, part in place.fields.items():
                self._unpack(f, part, whole, [*keys, self.constant(terms.constant(name))])
        else:
            found = self.call(inside, whole, packed(keys))
            f.line(f"{place.code} = {self.call(in_slot, found, self.constant(place.type))}")

    def store_entry(self, f: Function, entry: Entry, code: str | None, span: Span) -> None:
        """With None, take the entry out. That needs no check of the keys: a wrong one is simply not there."""
        steps = [
            packed([self.constant(kind), self.checked(key, type_) if type_ and code else key])
            for kind, key, type_ in entry.steps
        ]
        value = self.call(terms.unless_empty, code) if code and type(entry.type) in _BLANKS else str(code)
        f.line(f"{entry.slot} = {self.call(replaced, entry.slot, packed(steps), value)}", span)
