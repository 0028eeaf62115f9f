"""The individuals of an imported domain, and the actions that Rasa has built in."""

from collections.abc import Iterator

from isu.rasa.paths import Event, UnfitError
from isu.rasa.project import Project
from isu.rasa.vocabulary import OPENING, OVERRIDES, REQUESTED, SURPRISE, UNCLEAR, entity_name


class Names:
    """Intents and entities may be used without being declared, so these grow as the data are read."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.intents = dict.fromkeys(
            [*project.intents, *(one.intent for one in project.nlu if one.intent), *OVERRIDES, UNCLEAR]
        )
        self.entities = dict.fromkeys(
            entity_name(name, role, group)
            for name, entity in project.entities.items()
            for role in ("", *entity.roles)
            for group in ("", *entity.groups)
        )
        self.slots = dict.fromkeys([*project.slots, REQUESTED])
        self.responses = dict.fromkeys(name.partition("/")[0] for name in project.responses)
        self.built_in = {name: events for name, events in self._built_in() if name not in project.actions}
        self.actions = dict.fromkeys([*self.responses, *project.forms, *project.actions, *self.built_in])

    def _built_in(self) -> Iterator[tuple[str, list[str]]]:
        def respond(name: str) -> list[str]:
            return [f"respond({name}, [])"] * (name in self.responses)

        yield "action_default_fallback", [*respond("utter_default"), "rewind"]
        yield "action_deactivate_loop", ["loop(none)", "request(none)"]
        yield "action_restart", [*respond("utter_restart"), "reset", "forget", f"followup({OPENING})"]
        yield OPENING, ["reset"] * (not self.project.session.carry_over_slots_to_new_session) + ["forget"]
        yield SURPRISE, []

    def check(self, event: Event) -> None:
        if event.kind == "intent" and event.name:
            self.intents.setdefault(event.name)
            self.entities |= dict.fromkeys(mention.name for mention in event.entities)
        elif event.name and event.name not in (self.actions if event.kind in ("action", "loop") else self.slots):
            kind = {"loop": "form", "request": "slot"}.get(event.kind, event.kind)
            raise UnfitError(f"the {kind} {event.name} is neither in the domain nor built in here")

    def influences(self, slot: str | None) -> bool:
        given = self.project.slots.get(slot or "")
        return bool(
            given and given.influence_conversation and given.type in ("text", "list", "bool", "categorical", "float")
        )

    def overlooks(self, intent: str, name: str) -> bool:
        """Do rules and selectors pass this entity over, where it comes with this intent?"""
        entity, given = name.partition(":")[0], self.project.intents.get(intent)
        if not ((declared := self.project.entities.get(entity)) and declared.influence_conversation):
            return True
        if given is None:
            return False
        used = given.use_entities
        return entity in given.ignore_entities or not (used is True or entity in (used or ()))
