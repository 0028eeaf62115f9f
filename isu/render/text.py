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
from isu.testing.transcripts import Failure
from isu.turn import Turn, reply

_LINE = 100


def draw(value: object) -> str:
    lines: Iterable[str]
    match value:
        case State():
            lines = _fields(value[""], value.layout.root)
        case Firing():
            lines = _firing(value)
        case Turn():
            lines = [value.text]
        case Why():
            lines = _why(value)
        case Origin():
            lines = _origin(value)
        case Failure():
            lines = _failure(value)
        case _:
            raise TypeError(type(value))
    return printable("\n".join(line.rstrip() for line in lines))


def _indented(lines: Iterable[str], by: int = 2) -> Iterator[str]:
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
        yield from _indented(lines[1:], columns)


def part(state: State, path: str) -> str:
    held, type_ = state.at(path)
    return "\n".join(_fields(held, type_)) if isinstance(held, Mapping) else _value(held)


# Traces


def _bindings(values: Mapping[str, Term], known: Iterable[str] = ()) -> str:
    return ", ".join(
        f"{name} = {clipped(value)}" for name, value in values.items() if name not in known and name[0] != "$"
    )


def _firing(firing: Firing) -> Iterator[str]:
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
            yield from _indented(_firing(firing))
    if stage is None:
        yield "no rule fired"


# Explanations


def _findings(derivation: Derivation) -> Iterator[str]:
    findings = [found for found in derivation.findings if not (found.holds and is_head(found.condition))]
    texts = [_condition(found) for found in findings]
    columns = min(max(map(width, texts), default=0), 48)
    for found, text in zip(findings, texts, strict=True):
        remark = _bindings(found.bindings, found.given) if found.holds else _reason(found)
        yield f"{'✓' if found.holds else '✗'} {_padded(text, columns)}   {remark}"
        for below in found.below if not found.holds else ():
            yield from _indented(_derivation(below), 4)


def _condition(found: Finding) -> str:
    if isinstance(found.condition, tree.Comparison) and is_head(found.condition):
        return written(found.condition.args[1])
    return written(found.condition)


def _derivation(derivation: Derivation) -> Iterator[str]:
    if clause := derivation.clause:
        yield f"DEF: {written(clause.head)} ({clause.head.span.brief})   {_bindings(_leading(derivation))}"
    yield from _indented(_findings(derivation), 2 * bool(clause))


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


def _why(why: Why) -> Iterator[str]:
    name, place = why.rule.name.name, why.rule.name.span.brief
    yield f"{name} {'fired' if why.verdict in ('fired', 'undone') else 'did not fire'} ({place})"
    yield from _indented(_findings(Derivation(why.findings)))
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


# Tests


def _failure(failure: Failure) -> Iterator[str]:
    turns = failure.turns
    yield from str(failure.fault).split("\n")
    if turns and turns[0].heard:
        yield f"   heard:    /{', '.join(map(str, turns[0].heard))}"
    if expected := failure.expected:
        in_words, moves = expected.words is not None, reply(turns, False)
        yield f"   expected: {str(expected) or '(silence)'}"
        yield f"   actual:   {str(reply(turns, in_words)) or '(silence)'}"
        yield from [f"   as moves: {moves}"] * bool(in_words and moves.moves)
    if detail := failure.detail:
        yield from _indented(_why(detail) if isinstance(detail, Why) else _findings(detail), 3)
    if turns:
        yield from _indented(trace(turns), 3)
