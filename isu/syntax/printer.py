"""Writes terms, conditions, effects and algorithms back as text, with known values filled in."""

from collections.abc import Iterable, Mapping, Sequence

from isu.model.terms import Kind, Term, negate, notation, number
from isu.syntax import tree
from isu.syntax.builder import literal

Values = Mapping[str, Term]


def wrapped(head: str, items: Iterable[object], joint: str, tail: str = "") -> str:
    """A declaration in lines that are broken between items, never inside one."""
    lines, gap = [head], ""
    for item in map(str, items):
        if gap and len(lines[-1] + gap + item) > 116:
            lines[-1:] = [lines[-1] + "," * (joint == ", "), "    " + gap.lstrip(", ") + item]
        else:
            lines[-1] += gap + item
        gap = joint
    return "\n".join(lines) + tail


def written(node: tree.Node, values: Values | None = None) -> str:
    def each(nodes: Iterable[tree.Node]) -> list[str]:
        return [written(part, values) for part in nodes]

    def group(body: tree.Conditions | tree.Effects) -> str:
        text = ", ".join(each(body))
        return text if len(body) == 1 and not isinstance(body[0], tree.Or | tree.Guarded) else f"({text})"

    def step(part: tree.Strategy, *loose: str) -> str:
        is_loose = isinstance(part, tree.Control) and part.form in (";", *loose)
        return f"({written(part, values)})" if is_loose else written(part, values)

    match node:
        case tree.Variable():
            return str(values[node.name]) if values and node.name in values else node.name
        case tree.Pattern(kind=Kind.NEGATION, args=[tree.Variable(name=name)]) if values and name in values:
            return str(negate(values[name]))
        case tree.Pattern():
            return notation(node.kind, node.name, each(node.args))
        case tree.Application():
            return f"{written(node.predicate, values)}({', '.join(each(node.args))})"
        case tree.Cons():
            return f"[{', '.join(each(node.args[:-1]))} | {written(node.args[-1], values)}]"
        case tree.Arithmetic():
            sides = zip(node.args, each(node.args), strict=True)
            return f" {node.operator} ".join(f"({t})" if isinstance(n, tree.Arithmetic) else t for n, t in sides)
        case tree.Path():
            return "".join(
                f".{step.name}" if isinstance(step, tree.Name) else f"[{written(step, values)}]" for step in node.steps
            )[1:]
        case tree.Call():
            return notation(Kind.COMPOUND if node.args else Kind.CONSTANT, node.name, each(node.args))
        case tree.Comparison():
            return f" {node.operator} ".join(each(node.args))
        case tree.Not():
            return f"not {group(node.body)}"
        case tree.Or():
            return " or ".join(map(group, node.branches))
        case tree.ForAll():
            return f"forall({group(node.scope)}, {group(node.body)})"
        case tree.SetOf():
            return f"setof({written(node.template, values)}, {group(node.body)}, {written(node.result, values)})"
        case tree.Name():
            return node.name
        case tree.Guarded(every=True):
            return f"forall {', '.join(each(node.guard))} do {group(node.then)}"
        case tree.Guarded():
            rest = ", ".join(each(node.otherwise))
            rest = f"({rest})" if node.otherwise[1:] else rest
            return f"if {', '.join(each(node.guard))} then {group(node.then)}" + f" else {rest}" * bool(rest)
        case tree.Control(form=";"):
            return "; ".join(map(step, node.parts))
        case tree.Control(form="orelse"):
            return " orelse ".join(step(part, "orelse", "if", "while") for part in node.parts)
        case tree.Control(form="apply"):
            return f"apply {group(node.effects)}"
        case tree.Control():
            # Brackets keep an else with the if that it belongs to.
            loose = ("orelse", "if", "while", "try", "repeat", "atomic") if node.parts[1:] else ("orelse", "if")
            joiners = {"if": (" then ", " else "), "while": (" do ",)}.get(node.form, ("",))
            parts = (joiner + step(part, *loose) for joiner, part in zip(joiners, node.parts, strict=False))
            return f"{node.form} {', '.join(each(node.guard))}{''.join(parts)}"


def labelled(rule: tree.Rule) -> dict[str, Sequence[tree.Node]]:
    """The parts that a rule has, by their labels."""
    weight = [literal(rule.span, number(rule.weight))] * (rule.weight != 1)
    parts: dict[str, Sequence[tree.Node]] = {"WEIGHT": weight, "PRE": rule.pre, "EFF": rule.effects, "POST": rule.post}
    return {label: items for label, items in parts.items() if items or label == "EFF"}
