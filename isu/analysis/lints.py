"""Warnings about rules that can never fire."""

from collections.abc import Container, Iterator, Sequence

from isu.analysis.modes import STATE_CONDITIONS, bound_by
from isu.analysis.report import Report
from isu.analysis.theory import Theory
from isu.errors import closest
from isu.model.terms import Kind
from isu.syntax import tree
from isu.syntax.printer import written

ENTRIES = ("update", "select", "resume")
_MOST_COMPARISONS = 5000  # of two conditions, in one load; to stop early can only lose a warning
Renaming = dict[str, tree.Expression]


def lint(theory: Theory, report: Report) -> None:
    reached = theory.reach(*ENTRIES)
    for name, rule in theory.rules.items():
        if name not in reached:
            homes = [group for group, members in theory.classes.items() if name in members]
            fix = f"call its class {homes[0]} in an algorithm" if homes else "call it, or put it under a CLASS:"
            near = closest(homes[0] if homes else name, reached, 0.85)
            fix = f"is {homes[0] if homes else name} a misspelling of {near}?" if near else fix
            report.warn(f"no algorithm reaches {name}, so it can never fire", rule.name.span, fix)
    _shadows(theory, reached, report)


def _shadows(theory: Theory, reached: set[str], report: Report) -> None:
    # A rule gets its chance, whatever stands above it, if it is called by name or by each, random or choose.
    free: set[str] = set()
    for node in tree.walk(*(algorithm.body for algorithm in theory.algorithms.values())):
        if isinstance(node, tree.Name):
            free.add(node.name)
        elif isinstance(node, tree.Control) and node.form in ("each", "random", "choose"):
            free |= theory.reach(*node.parts)
    marks = {name: _landmarks(rule) for name, rule in theory.rules.items()}
    budget = iter(range(_MOST_COMPARISONS))

    def covers(general: str, specific: str) -> bool:
        pair = theory.rules[general].pre, theory.rules[specific].pre
        return marks[general] <= marks[specific] and _subsumes(*pair, theory.state, budget)

    rivals: dict[str, list[str | None]] = {}
    for group, members in theory.classes.items():
        for index, name in enumerate(members if group in reached else ()):
            if name not in free:
                rivals.setdefault(name, []).append(next((e for e in members[:index] if covers(e, name)), None))
    for name, found in rivals.items():
        if all(found) and (rival := found[0]):
            cause = f"{name} can never fire: {rival} comes first in its class, and applies whenever it does"
            fix = f"put it before {rival} ({theory.rules[rival].span.brief}), or give {rival} another condition"
            report.warn(cause, theory.rules[name].name.span, fix)


def _landmarks(rule: tree.Rule) -> set[str]:
    """Names that a rule must share with any rule that it shadows: a quick way to rule most pairs out."""
    return {n.name for n in tree.walk(*rule.pre) if isinstance(n, tree.Pattern | tree.Call | tree.Name)}


def _subsumes(
    general: tree.Conditions, specific: tree.Conditions, fields: Container[str], budget: Iterator[int]
) -> bool:
    """Is each general condition, under one renaming, among the specific ones? Enough, but not needed."""
    todo: list[tuple[int, Renaming]] = [(0, {})]
    while todo:
        done, renaming = todo.pop()
        if done == len(general):
            return True
        for index, _ in zip(range(len(specific)), budget, strict=False):
            if _label(general[done]) == _label(specific[index]):
                attempt, scope = dict(renaming), set(bound_by(specific[:index], fields))
                if _implied(general[done], specific[index], attempt, fields, scope):
                    todo.append((done + 1, attempt))
    return False


def _implied(
    goal: tree.Condition, other: tree.Condition, renaming: Renaming, fields: Container[str], scope: set[str]
) -> bool:
    # Under a negation, a more general term is a stronger demand. There, the two must be the same.
    exact = not isinstance(goal, tree.Call) and not (isinstance(goal, tree.Comparison) and goal.operator != "!=")
    # A relation or a ~ may hold of a known term that it would never come upon by itself.
    has_negation = any(isinstance(n, tree.Pattern) and n.kind is Kind.NEGATION for n in tree.walk(goal))
    enumerates = not has_negation and (not isinstance(goal, tree.Call) or goal.name in STATE_CONDITIONS)
    for left, right in _aligned(goal, other):
        if not isinstance(left, tree.Variable) or not isinstance(right, tree.Expression):
            return False
        if left.name in fields or (exact and left.name == "_"):
            if written(right) != left.name:
                return False
        elif left.name in renaming:
            names = tree.variables(right)
            if written(renaming[left.name]) != written(right) or "_" in names or (exact and not scope >= {*names}):
                return False
        else:
            is_term = written(right) not in fields and not isinstance(right, tree.Path)
            is_unknown = isinstance(right, tree.Variable) and right.name not in scope
            if exact or not is_term or not (enumerates or is_unknown):
                return False
            if left.name != "_":
                renaming[left.name] = right
    return True


def _aligned(left: tree.Node, right: tree.Node) -> Iterator[tuple[tree.Node, tree.Node]]:
    """The places where the left has a variable, or differs from the right."""
    below: Sequence[tree.Node] = [*tree.children(left)]
    others = [*tree.children(right)]
    # `?x.P(x)` covers only the domain's predicates, so it is not known to cover a named one.
    narrower = isinstance(left, tree.Pattern) and left.kind is Kind.WH and [*map(type, below)] != [*map(type, others)]
    if isinstance(left, tree.Variable) or _label(left) != _label(right) or len(below) != len(others) or narrower:
        yield left, right
    else:
        for pair in zip(below, others, strict=True):
            yield from _aligned(*pair)


def _label(node: tree.Node) -> tuple[object, ...]:
    groups = node.branches if isinstance(node, tree.Or) else [node.scope] if isinstance(node, tree.ForAll) else []
    return (type(node), [*map(len, groups)], *(getattr(node, part, None) for part in ("kind", "name", "operator")))
