"""Spells stories and rules out as plain runs of events, without `or` and checkpoints."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from attrs import frozen

from isu import limits
from isu.rasa.examples import Mention, pieces
from isu.rasa.formats import Step, Story
from isu.rasa.project import Project
from isu.rasa.vocabulary import REQUESTED

_FILLED = {"text": "filled", "list": ["filled"]}  # what a slot that is only named stands for
_ROUNDS = 2  # through a circle of checkpoints


class Event(NamedTuple):
    kind: str  # intent, action, slot, loop or request
    name: str | None
    value: Any = None
    entities: Sequence[Mention] = ()
    words: str = ""


class Run(NamedTuple):
    file: str
    title: str
    events: Sequence[Event]


class UnfitError(Exception):
    """Why a story or a rule cannot be carried over."""


@frozen(eq=False)
class _Block:
    """The steps of a story between two checkpoints."""

    file: str
    title: str
    starts: Sequence[Step]
    options: Sequence[Sequence[Sequence[Event]]]  # for each step, its alternatives
    ends: Sequence[str]


def alternatives(project: Project, step: Step) -> list[list[Event]]:
    if step.options:
        return [events for option in step.options for events in alternatives(project, option)]
    if step.bot or (step.user and not step.intent):
        raise UnfitError("it has an end-to-end step, with words in place of an intent or an action")
    if step.intent:
        return [[Event("intent", step.intent.removeprefix("/"), None, _mentions(step), step.user or "")]]
    if step.action:
        name = step.action.partition("/")[0] if step.action in project.responses else step.action
        return [[Event("action", name)] * (step.action != "action_listen")]
    if not (step.slot_was_set or step.sets_loop):
        raise UnfitError("it has a step that is no intent, action, slot_was_set, active_loop or or")
    return [[*_slots(project, step), *[Event("loop", step.active_loop)] * step.sets_loop]]


def _mentions(step: Step) -> list[Mention]:
    try:
        found = [one for piece in pieces(step.user or "") if not isinstance(piece, str) for one in piece]
    except ValueError as error:
        raise UnfitError(error) from None
    for item in step.entities:
        given = {item: ""} if isinstance(item, str) else dict(item)
        role, group = (str(given.pop(key, None) or "") for key in ("role", "group"))
        found += [Mention(entity, value, role, group) for entity, value in given.items()]
    return found


def _slots(project: Project, step: Step) -> Iterator[Event]:
    for item in step.slot_was_set:
        if isinstance(item, str):
            item = {item: _FILLED.get(slot.type) if (slot := project.slots.get(item)) else None}
        for name, value in item.items():
            yield Event("request", value and str(value)) if name == REQUESTED else Event("slot", name, value)


def spelt_out(options: Iterable[Sequence[Sequence[Event]]]) -> Iterator[list[Event]]:
    return ([event for events in picked for event in events] for picked in product(*options))


def _blocks(project: Project, file: str, story: Story) -> Iterator[_Block]:
    starts, options, ends = list[Step](), list[list[list[Event]]](), list[Step]()
    for step in story.steps:
        if step.checkpoint:
            (ends if options else starts).append(step)
            continue
        if ends:
            yield _Block(file, story.story, starts, options, [one.checkpoint or "" for one in ends])
            starts, options, ends = ends, [], []
        options.append(alternatives(project, step))
    yield _Block(file, story.story, starts, options, [one.checkpoint or "" for one in ends])


def runs(project: Project, stories: Mapping[str, Sequence[Story]], check: Callable[[Event], None]) -> list[Run]:
    """Every way through the stories. `check` raises for an event that the domain cannot have."""
    blocks, reached = list[_Block](), set[_Block]()
    for file, story in ((file, story) for file, some in stories.items() for story in some):
        try:
            own = [*_blocks(project, file, story)]
            for event in (one for block in own for step in block.options for events in step for one in events):
                check(event)
            blocks += own
        except UnfitError as error:
            project.leave_out(f"the story “{story.story}” in {file}", str(error))

    def can_follow(block: _Block, last: _Block, events: Sequence[Event]) -> bool:
        slots = {event.name: event.value for event in events if event.kind == "slot"}
        starts = (start for start in block.starts if start.checkpoint in last.ends)
        return any(all(slots.get(one.name) == one.value for one in _slots(project, start)) for start in starts)

    def onward(way: Sequence[_Block], before: Sequence[Event]) -> Iterator[Run]:
        reached.add(last := way[-1])
        for events in ([*before, *own] for own in spelt_out(last.options)):
            open_ = blocks if last.ends and len(way) < limits.NESTING else ()
            following = [one for one in open_ if way.count(one) < _ROUNDS and can_follow(one, last, events)]
            for block in following:
                yield from onward([*way, block], events)
            if not following and events:
                yield Run(way[0].file, " > ".join(dict.fromkeys(block.title for block in way)), events)

    found: list[Run] = []
    for block in (block for block in blocks if not block.starts):
        ways = [*islice(onward([block], ()), limits.STORY_RUNS + 1)]
        found += ways[: limits.STORY_RUNS]
        if len(ways) > limits.STORY_RUNS:
            project.leave_out(f"ways through the story “{block.title}”", f"only the first {limits.STORY_RUNS} are kept")
    for block in (block for block in blocks if block not in reached):
        project.leave_out(f"the story “{block.title}” in {block.file}", "no story leads to its checkpoint")
    return found
