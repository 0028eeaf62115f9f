"""Writes Rasa's rules for the theory `forms`: each step is what happens, and then what must hold after it."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from isu import limits
from isu.model.terms import Term, compound, constant, listed, string
from isu.rasa.dialogues import change
from isu.rasa.formats import Rule
from isu.rasa.names import Names
from isu.rasa.paths import Event, Run, UnfitError, alternatives, spelt_out
from isu.rasa.vocabulary import REQUESTED
from isu.syntax.printer import wrapped


class Written(NamedTuple):
    name: str
    events: Sequence[Event]
    steps: Sequence[Term]
    text: str


def written_rules(names: Names) -> Iterator[Written]:
    after: dict[tuple[Term, ...], tuple[Term | None, str]] = {}  # for each beginning of a rule, the action that follows
    for rule in names.project.rules:
        try:
            options = [alternatives(names.project, step) for step in (*rule.condition, *rule.steps)]
            if len(ways := [*islice(spelt_out(options), limits.STORY_RUNS + 1)]) > limits.STORY_RUNS:
                raise UnfitError(f"there are more than {limits.STORY_RUNS} ways through it")
            own = [_written(names, rule, events) for events in ways]
            for steps, end in ((one.steps, end) for one in own for end in range(1, len(one.steps))):
                action = event if (event := steps[end].args[0]).name == "action" else None
                if (first := after.setdefault(tuple(steps[:end]), (action, rule.rule)))[0] is not action:
                    raise UnfitError(f"it contradicts the rule “{first[1]}”")
            yield from own
        except UnfitError as error:
            names.project.leave_out(f"the rule “{rule.rule}”", str(error))


def _written(names: Names, rule: Rule, events: Sequence[Event]) -> Written:
    steps, holding = list[list[Term]](), dict[object, Term]()  # a condition holds on, until a step changes it
    own: list[Term] = [constant("start")] * rule.conversation_start
    for event in events:
        names.check(event)
        if event.kind in ("intent", "action"):
            steps += [[*own, *holding.values()]] * bool(own)
            intent = (event.name or "").partition("/")[0]
            own = [compound(event.kind, constant(intent))]
            if named := sorted({one.name for one in event.entities if not names.overlooks(intent, one.name)}):
                own.append(compound("entities", listed([*map(constant, named)])))
        elif event.kind == "loop":
            holding["loop",] = change(event)
        else:
            slot = event if event.kind == "slot" else Event("slot", REQUESTED, event.name)
            holding |= {slot.name: change(slot)} if names.influences(slot.name) else {}
    if not own:
        raise UnfitError("it has no intent and no action")
    steps += [[*own, *holding.values()], *[[constant("listen")]] * rule.wait_for_user_input]
    text = f"DEF: rule({string(rule.rule)},\n" + wrapped("    [", map(listed, steps), ", ", "])")
    return Written(
        rule.rule, [event for event in events if event.kind in ("intent", "action")], [*map(listed, steps)], text
    )


def storied(rules: Sequence[Written], runs: Sequence[Run]) -> Iterator[Term]:
    """The rules, slots and forms that come up in a story."""
    pairs = {
        (one.name, other.name)
        for run in runs
        for one, other in pairwise(event for event in run.events if event.kind in ("intent", "action"))
    }
    yield from (string(rule.name) for rule in rules if tuple(event.name for event in rule.events[:2]) in pairs)
    for event in (event for run in runs for event in run.events):
        named = [one.entity for one in event.entities] if event.kind == "intent" else []
        named += [REQUESTED if event.kind == "request" else event.name or ""] * (
            event.kind in ("slot", "loop", "request")
        )
        yield from map(constant, filter(None, named))
