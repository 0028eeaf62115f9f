"""Lays a theory over the ones that it extends."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeAlias

from attrs import Factory, define, evolve, frozen

from isu import limits
from isu.analysis.report import Report
from isu.errors import Error, Span, clipped, suggest
from isu.model.display import Displayed
from isu.model.terms import Kind
from isu.syntax import tree

Key: TypeAlias = tuple[str, int]  # a relation's name and number of arguments
Fields: TypeAlias = dict[str, "Fields | tree.Expression"]


@define(repr=False)
class Theory(Displayed):
    name: str
    span: Span
    types: dict[str, list[tree.Statement]] = Factory(dict)
    records: dict[str, Fields] = Factory(dict)
    state: Fields = Factory(dict)
    definitions: dict[Key, list[tree.Clause]] = Factory(dict)
    givens: dict[Key, tree.Pattern] = Factory(dict)
    macros: dict[str, tree.Macro] = Factory(dict)
    rules: dict[str, tree.Rule] = Factory(dict)
    classes: dict[str, list[str]] = Factory(dict)
    algorithms: dict[str, tree.Algorithm] = Factory(dict)
    properties: dict[str, tree.Property] = Factory(dict)
    user: tree.Statement | None = None
    kept: dict[str, str] = Factory(dict)  # the names under which replaced macros and algorithms live on
    inits: list[tree.Init] = Factory(list)

    @property
    def callables(self) -> list[str]:
        return [*self.rules, *self.classes, *self.algorithms]

    @property
    def own_first(self) -> list[tree.Rule]:
        """The rules, with those of the last layer first, since its author is the one who asks."""
        return sorted(self.rules.values(), key=lambda rule: rule.span.source is not self.span.source)

    def rule(self, name: str) -> tree.Rule:
        if name not in self.rules:
            members = self.classes.get(name)
            fix = f"{name} is a class; ask about one of {', '.join(members)}" if members else suggest(name, self.rules)
            raise Error(f"the theory {self.name} has no rule {clipped(name)}", fix=fix)
        return self.rules[name]

    def __repr__(self) -> str:
        return f"<Theory {self.name}>"

    def members(self, name: str) -> list[tree.Rule]:
        """The rules of a class in trial order, or a rule alone."""
        return [self.rules[rule] for rule in self.classes.get(name, [name])]

    def reach(self, *strategies: tree.Strategy | str) -> set[str]:
        """Every rule, class and algorithm that the strategies can come to."""
        reached: set[str] = set()
        todo = list(strategies)
        while todo:
            part = todo.pop()
            if isinstance(part, tree.Control):
                todo += part.parts
            elif (name := part if isinstance(part, str) else part.name) not in reached:
                reached.add(name)
                todo += [self.algorithms[name].body] if name in self.algorithms else self.classes.get(name, ())
        return reached


@frozen(eq=False, repr=False)
class Excerpt(Displayed):
    """Some rules, with the theory that gives their words a meaning."""

    theory: Theory
    rules: Sequence[tree.Rule]

    def __repr__(self) -> str:
        return str(self)


def is_record(node: tree.Expression) -> bool:
    return isinstance(node, tree.Pattern) and node.kind is Kind.RECORD


def fields_of(record: tree.Expression, into: Fields) -> Fields:
    """Add a written record's fields to those known, field by field at every depth."""
    assert isinstance(record, tree.Pattern)
    for key, value in zip(record.args[::2], record.args[1::2], strict=True):
        name = key.span.text
        held = into.get(name)
        into[name] = fields_of(value, held if isinstance(held, dict) else {}) if is_record(value) else value
    return into


def _renamed(nodes: Sequence[Any], old: str, new: str) -> tuple[Any, ...]:
    """Effects or strategies, with each call of one name made a call of another."""

    def each(node: Any) -> Any:
        if isinstance(node, tree.Control):
            return evolve(node, parts=_renamed(node.parts, old, new))
        if isinstance(node, tree.Guarded):
            return evolve(node, then=_renamed(node.then, old, new), otherwise=_renamed(node.otherwise, old, new))
        return evolve(node, name=new) if node.name == old else node

    return tuple(map(each, nodes))


class Layer:
    """One file's changes to a theory. A name from below is replaced; one from the same file is a fault."""

    def __init__(self, theory: Theory, report: Report) -> None:
        self.theory, self.report = theory, report
        self.declared: dict[tuple[str, str], Span] = {}
        self.current: str | None = None
        self.taken: set[str] = set()
        self.placements: list[tuple[tree.Heading, str | None]] = []

    def lay(self, declarations: Sequence[tree.Declaration]) -> None:
        names = (one.head if isinstance(one, tree.Macro) else getattr(one, "name", None) for one in declarations)
        self.taken = {*self.theory.callables, *self.theory.macros, *(one.name for one in names if one)}
        for declaration in declarations:
            self.declare(declaration)
        # Last, so that a rule can be placed beside one that comes later in the file.
        waiting = dict(self.placements)
        while waiting:
            unplaced = {placement.name.name for placement in waiting if placement.keyword == "U-RULE"}
            ready = next((p for p in waiting if not p.other or p.other.name not in unplaced), next(iter(waiting)))
            self.place(ready, waiting.pop(ready))

    def declare(self, declaration: tree.Declaration) -> None:
        theory = self.theory
        match declaration:
            case tree.Clause():
                (clauses := theory.definitions.setdefault(declaration.head.key, [])).append(declaration)
                if len(clauses) > limits.CLAUSES:
                    raise Error(
                        f"a relation can have at most {limits.CLAUSES:,} clauses", declaration.span, "use a TABLE"
                    )
            case tree.Init():
                theory.inits.append(declaration)
            case tree.Macro(head=head) if self.is_new("MACRO", head.name, head.span):
                theory.macros[head.name] = self.over(theory.macros, head.name, declaration)
            case tree.Property(name=name) if self.is_new("property", name.name, name.span):
                theory.properties[name.name] = declaration
            case tree.Algorithm(name=name) if self.is_free("algorithm", name):
                theory.algorithms[name.name] = self.over(theory.algorithms, name.name, declaration)
            case tree.Rule(name=name) if self.is_free("rule", name):
                self.add_rule(declaration)
            case tree.Heading(keyword="CLASS", name=name) if self.is_free("class", name):
                theory.classes.setdefault(name.name, [])
                self.current = name.name
            case tree.Heading(keyword="ALSO" | "MOVE"):
                self.add_listing(declaration)
            case tree.Statement():
                self.add_statement(declaration)

    def over(self, known: dict[str, Any], name: str, new: tree.Macro | tree.Algorithm) -> Any:
        """In what replaces a macro or an algorithm, its own name stands for the one that it replaces."""
        if not (old := known.get(name)):
            return new
        kept = next(other for number in count(1) if (other := f"{name}_{number}") not in self.taken)
        if isinstance(new, tree.Macro):
            new, old = (
                evolve(new, effects=_renamed(new.effects, name, kept)),
                evolve(old, head=evolve(old.head, name=kept)),
            )
            calls: Sequence[tree.Node] = new.effects
        else:
            new = evolve(new, body=_renamed((new.body,), name, kept)[0])
            calls, old = [new.body], evolve(old, name=evolve(old.name, name=kept))
        if any(isinstance(node, tree.Name | tree.Call) and node.name == kept for node in tree.walk(*calls)):
            known[kept] = old
            self.theory.kept[kept] = name
            self.taken.add(kept)
        return new

    def add_statement(self, statement: tree.Statement) -> None:
        theory, items = self.theory, statement.items
        if statement.keyword == "USER" and self.is_new("declaration", "USER", statement.span):
            theory.user = statement
        elif statement.keyword == "STATE":
            if is_record(items[0]):
                fields_of(items[0], theory.state)
            else:
                self.report.error("the state is a record", items[0].span, "write STATE: [ FIELD: TYPE, ... ]")
        elif isinstance(statement.subject, tree.Name):
            name = statement.subject.name
            if not name.isupper():
                self.report.error("types are written in upper case", statement.subject.span, f"write {name.upper()}")
            if len(items) == 1 and is_record(items[0]):
                fields_of(items[0], theory.records.setdefault(name, {}))
            theory.types.setdefault(name, []).append(statement)
        for item in items if statement.keyword == "DROP" else ():
            self.drop(item)
        for item in items if statement.keyword == "GIVEN" else ():
            if isinstance(item, tree.Pattern) and item.kind in (Kind.COMPOUND, Kind.CONSTANT):
                theory.givens[item.name, len(item.args)] = item
                theory.definitions.setdefault((item.name, len(item.args)), [])
            else:
                self.report.error("GIVEN: lists relations with their types, like invalid(PROP)", item.span)

    def is_new(self, kind: str, name: str, span: Span) -> bool:
        if name in self.theory.kept:
            self.report.error(
                f"{name} stands for the {self.theory.kept[name]} that a layer has replaced", span, "rename this"
            )
        first = self.declared.setdefault((kind, name), span)
        if first is not span:
            self.report.error(
                f"the {kind} {name} is already declared on line {first.line}", span, "delete or rename one"
            )
        return first is span

    def is_free(self, kind: str, name: tree.Name) -> bool:
        theory = self.theory
        for other, names in (("rule", theory.rules), ("class", theory.classes), ("algorithm", theory.algorithms)):
            if other != kind and name.name in names:
                cause = f"{name.name} names both this {kind} and an earlier {other}"
                self.report.error(cause, name.span, "an algorithm calls all three by name, so rename one")
                return False
        return kind == "class" or self.is_new(kind, name.name, name.span)

    def add_rule(self, rule: tree.Rule) -> None:
        name, classes = rule.name.name, self.theory.classes
        self.theory.rules[name] = rule
        if len(self.theory.rules) > limits.RULES:
            raise Error(f"a theory can have at most {limits.RULES:,} rules", rule.name.span)
        if self.current and name not in classes[self.current]:
            self.unlist(name)
            classes[self.current].append(name)
        if rule.placement:
            self.placements.append((rule.placement, self.current))

    def add_listing(self, heading: tree.Heading) -> None:
        if not heading.other:
            if self.current is None:
                fix = "put a CLASS: above it, or add BEFORE: or AFTER:"
                return self.report.error(f"{heading.keyword}: needs a class to put the rule in", heading.span, fix)
            if heading.keyword == "MOVE":
                self.unlist(heading.name.name)
            if heading.name.name not in self.theory.classes[self.current]:
                self.theory.classes[self.current].append(heading.name.name)
        self.placements.append((heading, self.current))

    def place(self, placement: tree.Heading, current: str | None) -> None:
        rules, classes = self.theory.rules, self.theory.classes
        for name in filter(None, (placement.name, placement.other)):
            if name.name not in rules:
                self.report.unknown(name.name, f"there is no rule {name.name}", name.span, suggest(name.name, rules))
                self.unlist(name.name)
                return
        if placement.other is None:
            return
        rule, anchor = placement.name.name, placement.other.name
        homes = [name for name, members in classes.items() if anchor in members]
        if not homes or rule == anchor:
            cause = "a rule cannot be placed beside itself" if homes else f"{anchor} is in no class"
            return self.report.error(cause, placement.other.span)
        if current and current not in homes and placement.keyword == "U-RULE":
            cause = f"{rule} stands under CLASS: {current}, but {anchor} is in {homes[0]}"
            return self.report.error(cause, placement.other.span, f"put it under CLASS: {homes[0]}")
        members = classes[current if current in homes else homes[0]]
        if rule in members:
            members.remove(rule)
        elif placement.keyword != "ALSO":
            self.unlist(rule)
        members.insert(members.index(anchor) + (placement.link == "AFTER"), rule)

    def unlist(self, rule: str) -> None:
        for members in self.theory.classes.values():
            if rule in members:
                members.remove(rule)

    def drop(self, item: tree.Expression) -> None:
        theory, name = self.theory, item.span.text
        named: list[dict[str, Any]] = [theory.rules, theory.classes, theory.algorithms, theory.macros]
        named += [theory.properties, theory.types]
        known = [*(key for table in named for key in table), *(key[0] for key in theory.definitions)]
        if name in known:
            self.unlist(name)
            self.current = None if self.current == name else self.current
            self.declared = {key: span for key, span in self.declared.items() if key[1] != name}
            for table in [*named, theory.records]:
                table.pop(name, None)
            theory.definitions = {key: value for key, value in theory.definitions.items() if key[0] != name}
            theory.givens = {key: value for key, value in theory.givens.items() if key[0] != name}
            return
        *above, last = name.split(".")
        holder: object = theory.state
        for step in above:
            holder = holder.get(step) if isinstance(holder, dict) else None
        if not isinstance(holder, dict) or holder.pop(last, None) is None:
            fix = suggest(last, holder if above and isinstance(holder, dict) else known)
            self.report.unknown(name, f"there is no {name} to drop", item.span, fix)
