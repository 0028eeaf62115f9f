"""Writes terms and conditions back as text, with the values of variables filled in where they are known."""

from collections.abc import Mapping

from isu.model.terms import Kind, Term, negate, notation
from isu.syntax import tree

Values = Mapping[str, Term]


def written(node: tree.Expression | tree.Condition, values: Values | None = None) -> str:
    def each(nodes: tuple[tree.Expression | tree.Condition, ...]) -> list[str]:
        return [written(part, values) for part in nodes]

    def group(body: tree.Conditions) -> str:
        text = ", ".join(each(body))
        return text if len(body) == 1 and not isinstance(body[0], tree.Or) else f"({text})"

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
