"""Plain text for states, traces, explanations and test failures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from isu.analysis.modes import is_head
from isu.engine.explain import Derivation, Finding
from isu.engine.trace import Firing, Skip
from isu.engine.why import Origin, Why
from isu.errors import clipped, printable, width
from isu.model.state import State
from isu.model.terms import Term
from isu.model.types import Container, Map, Record, Type
from isu.syntax import tree
from isu.syntax.printer import written
from isu.turn import Turn

_LINE = 100


def draw(value: object) -> str:
    lines: Iterable[str]
    match value:
        case State():
            lines = state_lines(value)
        case Firing():
            lines = firing_lines(value)
        case Turn():
            lines = [value.text]
        case Why():
            lines = why_lines(value)
        case Origin():
            lines = _origin(value)
        case Derivation():
            lines = derivation_lines(value)
        case _:
            from isu.render.findings import lines_of  # the testing tools, which a chat does without

            lines = lines_of(value)
    return printable("\n".join(line.rstrip() for line in lines))


def indented(lines: Iterable[str], by: int = 2) -> Iterator[str]:
    return (" " * by + line for line in lines)


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


# States


def _value(held: Any, brackets: str = "[]") -> str:
    if isinstance(held, Mapping):
        return f"[{', '.join(f'{key}: {_value(part)}' for key, part in held.items() if part)}]"
    if isinstance(held, Term | None):
        return str(held or "unset")
    return brackets[0] + ", ".join(map(str, held)) + brackets[1]


def _fields(record: Mapping[Any, Any], type_: Type) -> Iterator[str]:
    """An attribute-value matrix, as far as lines of text can make one."""
    columns = max((width(str(name)) for name in record), default=0) + 2
    for name, held in record.items():
        assert isinstance(type_, Record | Map)
        inner = dict(type_.fields)[name] if isinstance(type_, Record) else type_.value
        brackets = "{}" if isinstance(inner, Container) and inner.kind == "SET" else "[]"
        lines = list(_fields(held, inner)) or ["{}"] if isinstance(held, Mapping) else [_value(held, brackets)]
        if isinstance(inner, Container) and len(lines[0]) > _LINE - 30:
            lines = f"{brackets[0]}{f',{chr(10)} '.join(map(str, held))}{brackets[1]}".split("\n")
        yield _padded(str(name), columns) + lines[0]
        yield from indented(lines[1:], columns)


def state_lines(state: State) -> Iterator[str]:
    return _fields(state[""], state.layout.root)


def part(state: State, path: str) -> str:
    held, type_ = state.at(path)
    return "\n".join(_fields(held, type_)) if isinstance(held, Mapping) else _value(held)


# Traces


def _bindings(values: Mapping[str, Term], known: Iterable[str] = ()) -> str:
    return ", ".join(
        f"{name} = {clipped(value)}" for name, value in values.items() if name not in known and name[0] != "$"
    )


def firing_lines(firing: Firing) -> Iterator[str]:
    place = f" ({firing.position.brief})" if firing.position else ""
    yield f"{firing.name}{place}   {_bindings(firing.bindings)}"
    for path, (old, new) in firing.changes.items():
        if isinstance(old, Term) or isinstance(new, Term):
            yield f"  {path} = {_value(new)}"
            continue
        moved = [f"- {member}" for member in old or () if member not in (new or ())]
        moved += [f"+ {member}" for member in new or () if member not in (old or ())]
        if not moved or (len(moved) != abs(len(old or ()) - len(new or ())) and len(old or ()) > 1):
            moved = [f"= {_value(new)}"]
        yield f"  {path} {clipped('  '.join(moved), 400)}"


def trace(turns: Sequence[Turn]) -> Iterator[str]:
    """Each rule that fired and what it changed, under the stage of the turn."""
    stage = None
    for firing in (event for turn in turns for event in turn.events if isinstance(event, Firing)):
        if firing.rule or (firing.position and firing.changes):
            if firing.stage != stage:
                yield f"{(stage := firing.stage)}:"
            yield from indented(firing_lines(firing))
    if stage is None:
        yield "no rule fired"


# Explanations


def derivation_lines(derivation: Derivation) -> Iterator[str]:
    findings = [found for found in derivation.findings if not (found.holds and is_head(found.condition))]
    texts = [_condition(found) for found in findings]
    columns = min(max(map(width, texts), default=0), 48)
    for found, text in zip(findings, texts, strict=True):
        remark = _bindings(found.bindings, found.given) if found.holds else _reason(found)
        yield f"{'✓' if found.holds else '✗'} {_padded(text, columns)}   {remark}"
        for below in found.below if not found.holds else ():
            yield from indented(_derivation(below), 4)


def _condition(found: Finding) -> str:
    if isinstance(found.condition, tree.Comparison) and is_head(found.condition):
        return written(found.condition.args[1])
    return written(found.condition)


def _derivation(derivation: Derivation) -> Iterator[str]:
    if clause := derivation.clause:
        yield f"DEF: {written(clause.head)} ({clause.head.span.brief})   {_bindings(_leading(derivation))}"
    yield from indented(derivation_lines(derivation), 2 * bool(clause))


def _leading(derivation: Derivation) -> Mapping[str, Term]:
    """The values that a clause's head gave its variables."""
    last = derivation.findings[-1].bindings if derivation.findings else {}
    return next((found.given for found in derivation.findings if not is_head(found.condition)), last)


def _reason(found: Finding) -> str:
    """Why a condition fails, in one line: the cause at the bottom, if only one way leads there."""
    goal, filled = found.condition, clipped(written(found.condition, found.given))
    if found.path:
        is_blank = found.held is not None and not found.held
        return f"{found.path} is {'empty' if is_blank else clipped(_value(found.held))}"
    if isinstance(goal, tree.Not) and found.below:
        last, (first, *_) = found.below[0].findings[-1].bindings, found.below[0].findings
        if first.member and len(goal.body) == 1 and "_" in tree.variables(goal):
            return f"{first.path} has {clipped(first.member)}"
        return f"{clipped(', '.join(written(part, last) for part in goal.body))} holds"
    ends = [below.findings[-1] for below in found.below if not below.holds]
    if len(found.below) == len(ends) == 1 and not isinstance(goal, tree.ForAll):
        return _reason(ends[0])
    if isinstance(goal, tree.Comparison) and is_head(goal):
        return f"this does not match {clipped(written(goal.args[0], found.given))}"
    if isinstance(goal, tree.Or | tree.ForAll):
        return "no side holds" if isinstance(goal, tree.Or) else "here is a case where it fails"
    if isinstance(goal, tree.SetOf):
        return found.note or ""
    return f"{filled} is false: {found.note}" if found.note else f"{filled} is false"


def why_lines(why: Why) -> Iterator[str]:
    name, place = why.rule.name.name, why.rule.name.span.brief
    yield f"{name} {'fired' if why.verdict in ('fired', 'undone') else 'did not fire'} ({place})"
    yield from indented(derivation_lines(Derivation(why.findings)))
    attempt = why.attempt
    if why.control:
        yield f"  but it was taken back, because the atomic at {why.control.span.brief} failed"
    elif attempt and attempt.winner and attempt.winner.position:
        rival = f"{attempt.winner.name} ({attempt.winner.position.brief})"
        won = {"random": "was drawn from", "picked": "was picked from"}.get(attempt.how, "comes first in")
        if why.verdict == "rival":
            held = "its conditions held, but " * bool(why.findings or not why.rule.pre)
            yield f"  {held}{rival} {won} the class {attempt.name}"
        else:
            yield f"  {rival} fired instead"
    elif why.verdict == "untried":
        yield f"  it was never tried: {_skip(why.skip) if why.skip else _unreached(why)}"
    if why.stage:
        yield f"  (in the stage: {why.stage})"


def _unreached(why: Why) -> str:
    return "this turn did not run the algorithm that calls it" if why.reachable else "no algorithm reaches it"


def _skip(skip: Skip) -> str:
    control = skip.control
    if control.form in (";", "orelse"):
        part = control.parts[skip.index].span
        text = clipped(" ".join(part.text.split()), 60)
        text += ")" * (text.count("(") - text.count(")"))
        ending = "failed, which ended the sequence" if control.form == ";" else "succeeded before its orelse"
        return f"{text} {ending} ({part.brief})"
    guard = ", ".join(map(written, control.guard))
    return f"{control.form} {guard} was {'false' if skip.index else 'true'} ({control.span.brief})"


def _origin(origin: Origin) -> Iterator[str]:
    firing = origin.firing
    turn = f"turn {origin.turn}" if origin.turn else "the opening turn"
    place = f" ({firing.position.brief})" if firing.position else ""
    yield f"{origin.fact} was put into {origin.path} by {firing.name}{place} in {turn}"
    premises = [
        f"{found.member} in {found.path}" if found.member else written(found.condition, found.bindings)
        for found in origin.premises
    ]
    yield from (f"  from {clipped(premise)}" for premise in dict.fromkeys(premises))
    if firing.bindings and not firing.rule:
        yield f"  with {_bindings(firing.bindings)}"
