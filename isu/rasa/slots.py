"""Writes slots, their mappings and the forms that ask for them."""

from collections.abc import Iterable, Iterator

from isu.model.data import from_data
from isu.model.terms import constant, listed, number, string
from isu.rasa.formats import Slot, SlotMapping
from isu.rasa.names import Names
from isu.rasa.vocabulary import REQUESTED, entity_name
from isu.syntax.printer import wrapped

_TYPES = ("text", "list", "bool", "categorical", "float", "any")
_VALIDATOR = "action_validate_slot_mappings"


def slot_lines(names: Names) -> Iterator[str]:
    project = names.project
    for name, slot in project.slots.items():
        if slot.type not in _TYPES:
            project.leave_out(
                f"the type {slot.type} of the slot {name}", "the slot holds any value, and influences nothing"
            )
        if slot.initial_value is not None:
            yield f"DEF: initially({constant(name)}, {from_data(slot.initial_value)})"
        if names.influences(name):
            yield f"DEF: influences({constant(name)}, {_aspect(slot)})"
        mappings = (one for one in slot.mappings if one.type != "custom" and name != REQUESTED)
        yield from dict.fromkeys(filter(None, (_fills(names, name, one) for one in mappings)))
    yield f"DEF: has({REQUESTED}, Slot) IF: val(SHARED.QUD, Slot)"
    extractors = (one.action for slot in project.slots.values() for one in slot.mappings if one.type == "custom")
    for action in dict.fromkeys(filter(None, [*extractors, _VALIDATOR])):
        if action in project.custom_actions:
            yield f"DEF: extractor({constant(action)})"
        elif action != _VALIDATOR:
            project.leave_out(f"the mapping by {action}", "that action is not in the domain")


def _aspect(slot: Slot) -> str:
    if slot.type == "categorical":
        return f"categorical({listed([string(str(value).casefold()) for value in slot.values if value is not None])})"
    return f"float({number(slot.min_value)}, {number(slot.max_value)})" if slot.type == "float" else slot.type


def _any(relation: str, names: Iterable[str]) -> str:
    return " or ".join(f"{relation}({constant(name)})" for name in names)


def _fills(names: Names, name: str, mapping: SlotMapping) -> str | None:
    project, slot, is_list = names.project, constant(name), names.project.slots[name].type == "list"
    value, source = "[V]" if is_list else "V", "words(V)"
    if mapping.type == "from_entity":
        if mapping.entity not in project.entities:
            project.leave_out(f"a mapping of the slot {name}", f"the entity {mapping.entity} is not in the domain")
            return None
        names.entities.setdefault(entity := entity_name(mapping.entity, mapping.role, mapping.group))
        value, source = "V", f"{'entities' if is_list else 'entity'}({constant(entity)}, V)"
    elif mapping.type != "from_text":
        value, source = str(from_data([mapping.value] if is_list else mapping.value)), ""
    is_trigger, places = mapping.type == "from_trigger_intent", []
    for one in mapping.conditions:
        if one.active_loop is None:
            places.append("not active(_)")
        elif one.active_loop in project.forms and (not one.requested_slot or one.requested_slot in names.slots):
            form, asked = constant(one.active_loop), not is_trigger and one.requested_slot
            places.append(f"asking({form}, {constant(asked)})" if asked else f"active({form})")
    intents = [intent for intent in mapping.intent if intent in names.intents]
    if (mapping.conditions and not places) or (mapping.intent and not intents):
        project.leave_out(f"a mapping of the slot {name}", "its intents or forms are not in the domain")
        return None
    conditions = [
        source,
        _any("intent", intents),
        wrapped("", places, " or ").replace("\n", "\n    ") or "active(_)" * is_trigger,
    ]
    if not intents:
        conditions += [f"not intent({constant(one)})" for one in mapping.not_intent if one in names.intents]
    for form_name, form_ in project.forms.items():
        if not intents and (ignored := [one for one in form_.ignored_intents if one in names.intents]):
            conditions.append(f"not (active({constant(form_name)}), {_any('intent', ignored)})")
        others = (project.slots.get(other) for other in form_.required_slots if other != name)
        is_shared = mapping.type == "from_entity" and any(other and mapping in other.mappings for other in others)
        if is_shared and name in form_.required_slots:
            conditions.append(f"not active({constant(form_name)}) or has({REQUESTED}, {slot})")
    if not any(conditions):
        return f"DEF: fills({slot}, {value})"
    return wrapped(f"DEF: fills({slot}, {value}) IF: ", filter(None, conditions), ", ")


def form_lines(names: Names) -> Iterator[str]:
    project = names.project
    for name, form in project.forms.items():
        for slot in (slot for slot in form.required_slots if slot not in names.slots):
            project.leave_out(f"the slot {slot} of {name}", "it is not in the domain")
        steps = (f"findout({constant(slot)})" for slot in form.required_slots if slot in names.slots)
        yield wrapped(f"PLAN: {constant(name)} = [", steps, ", ", "]")
        if is_validated := f"validate_{name}" in project.custom_actions:
            yield f"DEF: validator({constant(name)}, {constant(f'validate_{name}')})"
        # A validator may ask for any slot.
        for slot in names.slots if is_validated else form.required_slots:
            prompts = (f"{kind}_ask_{own}{slot}" for own in (f"{name}_", "") for kind in ("action", "utter"))
            if prompt := next((one for one in prompts if one in names.actions and slot in names.slots), None):
                yield f"DEF: prompt({constant(name)}, {constant(slot)}, {constant(prompt)})"
        yield ""
