"""The wording of explanations, which text and print share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from isu.analysis.modes import is_head
from isu.engine.choices import Decision
from isu.engine.explain import Derivation, Finding
from isu.engine.trace import Firing, Skip
from isu.engine.why import Origin, Why
from isu.errors import clipped
from isu.model.terms import Term
from isu.syntax import tree
from isu.syntax.printer import written

_MOST_SCORES = 12


def contents(held: Any, brackets: str = "[]") -> str:
    if isinstance(held, Mapping):
        return f"[{', '.join(f'{key}: {contents(part)}' for key, part in held.items() if part)}]"
    if isinstance(held, Term | None):
        return str(held or "unset")
    return brackets[0] + ", ".join(map(str, held)) + brackets[1]


def equations(values: Mapping[str, Term], known: Iterable[str] = ()) -> str:
    return ", ".join(
        f"{name} = {clipped(value)}" for name, value in values.items() if name not in known and name[0] != "$"
    )


def placed(firing: Firing) -> str:
    return f"{firing.name} ({firing.position.brief})" if firing.position else firing.name


def counsel(made: Decision | None) -> Iterator[str]:
    """What a selector made of the options."""
    if made and made.complaint:
        yield made.complaint + "; the rules' order decided" * (made.index is None)
    if made and (advice := made.advice):
        ranked = sorted(zip(advice.scores, made.options, strict=True), key=lambda pair: -pair[0])
        yield f"{advice.by} scored the options{', too low to count' * advice.abstains}:"
        yield from (f"  {score:.2f}  {clipped(option)}" for score, option in ranked[:_MOST_SCORES])
        yield from [f"  and {len(ranked) - _MOST_SCORES} more"] * (len(ranked) > _MOST_SCORES)


def steps(derivation: Derivation) -> Iterator[tuple[Finding, str, str]]:
    """The findings worth showing, each with its condition and a remark."""
    for found in derivation.findings:
        goal = found.condition
        if not (found.holds and is_head(goal)):
            text = written(goal.args[1] if isinstance(goal, tree.Comparison) and is_head(goal) else goal)
            yield found, text, equations(found.bindings, found.given) if found.holds else _reason(found)


def leading(derivation: Derivation) -> Mapping[str, Term]:
    """The values that a clause's head gave its variables."""
    last = derivation.findings[-1].bindings if derivation.findings else {}
    return next((found.given for found in derivation.findings if not is_head(found.condition)), last)


def _reason(found: Finding) -> str:
    """Why a condition fails, in one line: the cause at the bottom, if only one way leads there."""
    goal, filled = found.condition, clipped(written(found.condition, found.given))
    if found.path:
        is_blank = found.held is not None and not found.held
        return f"{found.path} is {'empty' if is_blank else clipped(contents(found.held))}"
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


def verdict(why: Why) -> str:
    return f"{'fired' if why.verdict in ('fired', 'undone') else 'did not fire'} ({why.rule.name.span.brief})"


def circumstances(why: Why) -> Iterator[str]:
    """What the rule's own conditions do not explain."""
    attempt = why.attempt
    if why.control:
        yield f"but it was taken back, because the atomic at {why.control.span.brief} failed"
    elif attempt and attempt.winner and attempt.winner.position:
        rival = placed(attempt.winner)
        won = {"random": "was drawn from", "picked": "was picked from"}.get(attempt.how, "comes first in")
        if why.verdict == "rival":
            held = "its conditions held, but " * bool(why.findings or not why.rule.pre)
            yield f"{held}{rival} {won} the class {attempt.name}"
        else:
            yield f"{rival} fired instead"
    elif why.verdict == "untried":
        yield f"it was never tried: {_skip(why.skip) if why.skip else _unreached(why)}"
    yield from counsel(why.decision)
    if why.stage:
        yield f"(in the stage: {why.stage})"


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


def arrival(origin: Origin) -> str:
    turn = f"turn {origin.turn}" if origin.turn else "the opening turn"
    return f"was put into {origin.path} by {placed(origin.firing)} in {turn}"


def grounds(origin: Origin) -> Iterator[tuple[str, str]]:
    """What a fact rests on, each after its preposition."""
    premises = [
        f"{found.member} in {found.path}" if found.member else written(found.condition, found.bindings)
        for found in origin.premises
    ]
    yield from (("from", clipped(premise)) for premise in dict.fromkeys(premises))
    if origin.firing.bindings and not origin.firing.rule:
        yield "with", equations(origin.firing.bindings)
