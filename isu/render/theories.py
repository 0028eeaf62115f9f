"""Rules and whole theories, laid out as the literature prints them, and the table of their reads and writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from isu.analysis.access import access, ends, overlap
from isu.analysis.program import Program
from isu.analysis.theory import Fields, Theory, fields_of, is_record
from isu.model.state import State
from isu.render.boxes import Box, Grid, Line, Run, column, length, line
from isu.render.wrapping import broken, formula, prose, typeset
from isu.syntax import tree
from isu.syntax.highlight import comment_above
from isu.syntax.printer import labelled, written

_LABEL = 12  # the room that a label and its brace take


def rule_box(theory: Theory, rule: tree.Rule, room: int, with_class: bool = True) -> Box:
    homes = [name for name, members in theory.classes.items() if rule.name.name in members and with_class]
    heading = [("U-RULE", line(rule.name.name, "name")), *[("CLASS", line(", ".join(homes)))] * bool(homes)]
    return _declaration(theory, heading, labelled(rule), room)


def _declaration(
    theory: Theory, heading: Sequence[tuple[str, Box]], parts: Mapping[str, Sequence[tree.Node]], room: int
) -> Box:
    rows, fields = [*heading], frozenset(theory.state)
    for label, items in parts.items():
        texts = (typeset(written(item), "ALGORITHM" if label == "DO" else "PRE", fields) for item in items)
        lines = [part for runs in texts for part in broken(runs, room - _LABEL)]
        rows.append((label, column(lines, "{" * (label not in ("WEIGHT", "DO")))))
    return Grid([[line(f"{label}:" * (label != "DO"), "label"), box] for label, box in rows])


def _types(fields: Fields, room: int) -> Box:
    room -= max(map(len, fields), default=0) + 8
    rows = [
        [line(name, "field"), line(":", "sign"), _types(held, room) if isinstance(held, dict) else _type([held], room)]
        for name, held in fields.items()
    ]
    return Grid(rows or [[Line()]], "[]")


def _type(options: Sequence[tree.Expression], room: int) -> Box:
    if len(options) == 1 and is_record(options[0]):
        return _types(fields_of(options[0], {}), room)
    return formula(" | ".join(map(written, options)), room, "TYPE")


def theory_boxes(theory: Theory, room: int) -> Iterator[Box]:
    """The theory as it runs: all its layers in one, with each class in trial order."""

    def commented(declaration: tree.Declaration, box: Box) -> Box:
        comment = comment_above(declaration.span)
        return column([prose(comment, room, "comment"), box]) if comment else box

    def headed(label: str, boxes: Iterable[Box]) -> Box:
        return Grid([[line(f"{label}:" * (not index), "label"), box] for index, box in enumerate(boxes)])

    fields, inner = frozenset(theory.state), room - _LABEL
    yield headed("THEORY", [line(theory.name, "name")])
    left, types = inner - max(map(len, theory.types), default=0) - 4, list[list[Box]]()
    for name, statements in theory.types.items():
        options = [item for statement in statements for item in statement.items]
        box = _types(theory.records[name], left) if name in theory.records else _type(options, left)
        types.append([line(name, "field"), line("=", "sign"), box])
    yield from [headed("TYPE", [Grid(types)])] * bool(types)
    yield headed("STATE", [_types(theory.state, inner)])
    if theory.user:
        yield headed("USER", [_type(theory.user.items, inner)])
    if theory.givens:
        yield headed("GIVEN", [_type([head], inner) for head in theory.givens.values()])
    yield from (_declaration(theory, [], {"INIT": init.effects}, room) for init in theory.inits)
    for clauses in filter(None, theory.definitions.values()):
        yield commented(clauses[0], headed("DEF", [_clause(clause, fields, inner) for clause in clauses]))
    for macro in theory.macros.values():
        heading = [("MACRO", formula(written(macro.head), inner))]
        yield commented(macro, _declaration(theory, heading, {"EFF": macro.effects}, room))
    classed = {name for members in theory.classes.values() for name in members}
    for group, members in {"": [name for name in theory.rules if name not in classed], **theory.classes}.items():
        boxes = [commented(theory.rules[name], rule_box(theory, theory.rules[name], room, False)) for name in members]
        # In one box with its first rule, a heading cannot end a page.
        yield from [column([headed("CLASS", [line(group, "name")]), *boxes[:1]]), *boxes[1:]] if group else boxes
    for name, algorithm in theory.algorithms.items():
        yield commented(
            algorithm, _declaration(theory, [("ALGORITHM", line(name, "name"))], {"DO": [algorithm.body]}, room - 4)
        )
    for name, claim in theory.properties.items():
        parts = {label: goals for label, goals in (("IF", claim.given), ("THEN", claim.then)) if goals}
        yield commented(claim, _declaration(theory, [(claim.keyword, line(name, "name"))], parts, room - 4))


def _clause(clause: tree.Clause, fields: frozenset[str], room: int) -> Box:
    head, body = typeset(written(clause.head)), typeset(", ".join(map(written, clause.body)), "IF", fields)
    joined = [*head, Run(" "), Run("if", "keyword"), Run(" "), *body] if body else head
    if not body or length(joined) <= room:
        return column(broken(joined, room))
    rest = broken(joined[len(head) + 1 :], room - 2)
    return column([*broken(head, room), *(Line(part.runs, part.indent + 1) for part in rest)])


def access_table(program: Program, paths: Sequence[str]) -> Iterator[Box]:
    """A row for each rule. A column is a field, or else one of the `paths` with all that is inside it."""
    theory, blank = program.theory, State.blank(program.layout)
    for path in paths:
        blank.at(path)
    columns = paths or [*ends(program.layout.root)]
    rows = [
        [line("class", "remark"), line("rule", "remark"), *(Line([Run(c, "field")], upright=True) for c in columns)]
    ]
    homes = {name: group for group, members in reversed(theory.classes.items()) for name in members}
    order, last = {name: index for index, name in enumerate(n for m in theory.classes.values() for n in m)}, None
    for name in sorted(theory.rules, key=lambda name: order.get(name, -1)):
        sets = list(zip((Run("r"), Run("w", "name")), access(program, theory.rules[name]), strict=True))
        cells = [Line([mark for mark, found in sets if any(overlap(one, c) for one in found)]) for c in columns]
        rows.append([line(homes.get(name, "") * (homes.get(name) != last), "remark"), line(name), *cells])
        last = homes.get(name)
    yield Grid(rows, ruled=True)
    yield Line([Run("r"), Run(" reads, ", "remark"), Run("w", "name"), Run(" writes", "remark")])
