"""Carries on stored conversations. Nothing is locked: a writer that has lost its position reads again."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime
from secrets import randbits, token_hex
from typing import Any

from isu import limits
from isu.agent import Agent
from isu.errors import Error, listing
from isu.model.state import State
from isu.serving.entries import ConflictError, Entry
from isu.serving.stores import Store
from isu.syntax.parser import parse_term
from isu.turn import Turn

_KEY = ContextVar[str]("action_key")
_REMEMBERED = 2_000  # states, which are slower to read than to step from


class UnknownError(Error):
    """There is no such conversation."""


class ActionError(Error):
    """An action gave no outcome. The turn is stored, and waits for it."""


class WaitingError(ActionError):
    """The same, of an earlier turn. The new message is not stored."""


def action_key() -> str | None:
    """In a served action's function, a key that is the same whenever this action is tried again."""
    return _KEY.get(None)


class Conversations:
    """What a method returns is already in the store."""

    def __init__(self, agent: Agent, store: Store) -> None:
        if agent.selector:
            raise Error("a served agent cannot have a selector, since the turns before a state are not kept for it")
        if idle := [name for name in agent.program.domain.actions if name not in agent.world.functions]:
            raise Error(f"nothing would carry out {listing(idle)}", fix="give a function for each with --resources")
        self.agent, self.store = agent, store
        self._states: dict[tuple[str, int], State] = {}

    def start(self, conversation: str) -> Entry:
        """The opening of a new conversation; or the latest exchange, if there is one of this id."""
        while not (last := self._last(conversation)):
            self._open(conversation, None)
        return self._reply_to(conversation, last) if last.request else last

    def say(
        self, conversation: str, words: str, message: str | None = None, confidence: float = 1, opens: bool = False
    ) -> Entry:
        """A `message` id that was seen before gets its stored reply. With `opens`, a conversation that is unknown
        or has ended starts here."""
        missed: Sequence[str] = ()
        while True:
            # In this order, a twin of the message is either found, or takes the position that this one will want.
            last = self._last(conversation)
            if last and last.request:  # a server has died, an action has failed, or another server is at it
                if (last.message, last.words) == (message, words):
                    return self._reply_to(conversation, last)
                try:
                    settled = self._reply_to(conversation, last)
                except ActionError as error:
                    raise WaitingError(error.cause, error.place, error.fix) from error
                missed = settled.reply if settled.words is not None else ()
                continue
            if message is not None and (known := self._last(conversation, message)):
                if (known.words, known.confidence) != (words, confidence):
                    raise ConflictError("this message id was used for another message", fix="give each its own id")
                if not known.request:
                    return known
            elif last and not last.done:
                turn = self.agent.step(self._state(conversation, last), words, confidence)
                opening = last.reply if last.words is None else ()
                said = {"message": message, "words": words, "confidence": confidence, "opening": opening}
                said["missed"] = missed
                if entry := self._add(conversation, last, turn, kind="step", **said):
                    if not entry.request:
                        return entry
                    return self._reply_to(conversation, entry)
            elif opens:
                self._open(conversation, last)
            elif last:
                raise ConflictError("the conversation has ended", fix="start a new one")
            else:
                raise UnknownError("there is no such conversation")

    def log(self, conversation: str) -> list[Entry]:
        return read_log(self.store, conversation)

    def delete(self, conversation: str) -> None:
        if not self.store.last(conversation):
            raise UnknownError("there is no such conversation")
        self.store.delete(conversation)
        self._states.clear()

    def _last(self, conversation: str, message: str | None = None) -> Entry | None:
        return Entry.read(text) if (text := self.store.last(conversation, message)) else None

    def _open(self, conversation: str, last: Entry | None) -> None:
        turn = self.agent.start(seed=(seed := randbits(32)))
        self._add(conversation, last, turn, kind="start", dialogue=token_hex(16), seed=seed)

    def _reply_to(self, conversation: str, entry: Entry) -> Entry:
        """Carries out the actions that an exchange waits for."""
        for _ in range(limits.ACTIONS):
            state, token = self._state(conversation, entry), _KEY.set(f"{entry.dialogue}-{entry.position}")
            try:
                if not (outcome := self.agent.world.perform(parse_term(entry.request or ""))):
                    raise Error(f"nothing carries out {entry.request}")
                turn = self.agent.resume(state, outcome)
            except Error as error:
                raise ActionError(error.cause, error.place, error.fix) from error
            finally:
                _KEY.reset(token)
            kept = {name: getattr(entry, name) for name in ("message", "words", "confidence", "opening", "missed")}
            if not (following := self._add(conversation, entry, turn, kind="resume", **kept)):
                # Another server was quicker, and its outcome stands.
                if not (later := self.log(conversation)[entry.position + 1 :]):
                    raise UnknownError("the conversation was deleted")
                following = later[0]
            if not (entry := following).request:
                return entry
        raise ActionError(f"the turn does not end: it keeps asking for {entry.request}")

    def _add(self, conversation: str, last: Entry | None, turn: Turn, **given: Any) -> Entry | None:
        usual: dict[str, Any] = {"message": None, "words": None, "confidence": 1, "opening": (), "missed": ()}
        usual |= {"dialogue": last.dialogue, "seed": last.seed} if last else {}
        entry = Entry(
            **usual | given,
            position=last.position + 1 if last else 0,
            time=datetime.now().astimezone().isoformat(timespec="milliseconds"),
            domain=self.agent.program.domain.name,
            fingerprint=self.agent.program.fingerprint,
            heard=[*map(str, turn.heard)],
            score=turn.score,
            outcome=str(turn.outcome) if turn.outcome else None,
            moves=[*map(str, turn.moves)],
            reply=[*(last.reply if last and turn.outcome else ()), *filter(None, [turn.text])],
            request=str(turn.request) if turn.request else None,
            done=turn.done,
            state=turn.state.to_json(),
        )
        if not self.store.append(conversation, entry.position, entry.message, json.dumps(entry.to_json())):
            return None
        if len(self._states) > _REMEMBERED:
            self._states.clear()
        self._states.pop((entry.dialogue, entry.position - 1), None)
        self._states[entry.dialogue, entry.position] = turn.state
        return entry

    def _state(self, conversation: str, entry: Entry) -> State:
        if (state := self._states.get((entry.dialogue, entry.position))) is not None:
            return state
        if entry.fingerprint == self.agent.program.fingerprint:
            with suppress(Error):  # the rules are the same, but the sorts may not be
                return self.agent.state_from_json(entry.state)
        log = self.log(conversation)[: entry.position + 1]
        return _replayed(self.agent, [one for one in log if one.dialogue == entry.dialogue])


def read_log(store: Store, conversation: str) -> list[Entry]:
    if not (log := store.log(conversation)):
        raise UnknownError("there is no such conversation")
    return [*map(Entry.read, log)]


def _replayed(agent: Agent, entries: Sequence[Entry]) -> State:
    """The state that other rules come to, if they make every move that the participant saw. No action is done."""
    for entry in entries:
        cause = f"the theory has changed, and at entry {entry.position} of this conversation"
        try:
            if entry.kind == "start":
                turn = agent.start(seed=entry.seed)
            elif entry.outcome:
                turn = agent.resume(turn.state, entry.outcome)
            else:
                # As it was heard then: "tomorrow" is another day by now.
                reading = [*map(parse_term, entry.heard)], entry.score
                turn = agent.with_language(lambda *_: reading).step(turn.state, entry.words or "")  # noqa: B023
        except Error as error:
            if error.__cause__:  # a look-up's function has failed, and may yet recover
                raise
            logging.getLogger("isu").error("%s", error)  # it may quote what is not for a participant
            raise ConflictError(f"{cause}, the turn cannot be taken", fix="start a new one") from None
        now, then = (
            [*map(str, (*turn.moves, *filter(None, [turn.request])))],
            [*entry.moves, *filter(None, [entry.request])],
        )
        if now != then:
            told = f"it makes {', '.join(now) or 'no move'} in place of {', '.join(then) or 'none'}"
            raise ConflictError(f"{cause}, {told}", fix="start a new one")
    return turn.state
