"""Carries on stored conversations. Nothing is locked: a writer that has lost its position reads again."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from secrets import randbits, token_hex
from typing import Any

from isu import limits
from isu.agent import Agent
from isu.errors import Error, listing
from isu.model.state import State
from isu.model.terms import Kind
from isu.rasa.messages import messages
from isu.resources.world import OCCASION, Occasion
from isu.serving.entries import ConflictError, Entry, Messages
from isu.serving.past import Past, StoredTurn
from isu.serving.stores import Store, StoreError
from isu.syntax.parser import parse_term
from isu.turn import Turn

_REMEMBERED = 1_000  # conversations' latest entries, which are slower to read than to step from
_log = logging.getLogger("isu")


class UnknownError(Error):
    """There is no such conversation."""


class ActionError(Error):
    """An action gave no outcome. The turn is stored, and waits for it."""


class WaitingError(ActionError):
    """The same, of an earlier turn. The new message is not stored."""


class UnfinishedError(Exception):
    """What is left to do has to wait for an action. `finish` does it."""

    def __init__(self, finish: Callable[[], Entry]) -> None:
        self.finish = finish


def action_key() -> str | None:
    """In a served action's function, a key that is the same whenever this action is tried again."""
    return occasion.key if (occasion := OCCASION.get(None)) else None


class Conversations:
    """What a method returns is already in the store."""

    def __init__(self, agent: Agent, store: Store) -> None:
        self.agent, self.store = agent, store
        self._latest: dict[str, tuple[str, Entry, State]] = {}
        actions = () if agent.performer else agent.program.domain.actions
        self.idle = [name for name in actions if name not in agent.world.functions]  # these will always fail
        if stuck := [name for name in self.idle if not agent.world.declared(parse_term(name), "failed")]:
            raise Error(
                f"nothing would carry out {listing(stuck)}", fix="give --actions, or functions with --resources"
            )

    def start(self, conversation: str) -> Entry:
        """The opening of a new conversation; or the latest exchange, if there is one of this id."""
        while not (last := self._last(conversation)):
            self._open(conversation, None)
        return self._reply_to(conversation, last) if last.request else last

    def say(
        self,
        conversation: str,
        words: str,
        message: str | None = None,
        confidence: float = 1,
        opens: bool = False,
        waits: bool = True,
    ) -> Entry:
        """A `message` id that was seen before gets its stored reply. With `opens`, a conversation that is unknown
        or has ended starts here. Unless it `waits`, it raises `UnfinishedError` before any action."""
        missed: Messages = ()
        has_opened = False
        while True:
            # In this order, a twin of the message is either found, or takes the position that this one will want.
            last = self._last(conversation)
            if known := message is not None and self._last(conversation, message):
                if (known.words, known.confidence) != (words, confidence):
                    raise ConflictError("this message id was used for another message", fix="give each its own id")
                if not known.request:
                    return known
            if last and last.request:  # a server has died, an action has failed, or another server is at it
                if not waits:
                    raise UnfinishedError(partial(self.say, conversation, words, message, confidence, opens))
                if (last.message, last.words) == (message, words):
                    return self._reply_to(conversation, last)
                try:
                    settled = self._reply_to(conversation, last)
                except ActionError as error:
                    raise WaitingError(error.cause, error.place, error.fix) from error
                missed = [*settled.missed, *settled.reply] if settled.words is not None else []
            elif known:
                continue
            elif last and not last.done:
                state, past = self._state(conversation, last), self._past(conversation, last)
                turn, opening = (
                    self.agent.step(state, words, confidence, past),
                    last.reply if last.words is None else (),
                )
                if waits:
                    self._require_there(conversation, last)
                said = {"message": message, "words": words, "confidence": confidence, "opening": opening}
                if entry := self._add(conversation, last, turn, kind="step", missed=missed, **said):
                    if entry.request and not waits:
                        raise UnfinishedError(partial(self._reply_to, conversation, entry))
                    return self._reply_to(conversation, entry) if entry.request else entry
            elif last and has_opened and last.words is None:  # the opening itself has ended the dialogue
                return last
            elif opens:
                self._open(conversation, last)
                has_opened = True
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
        self._latest.pop(conversation, None)

    def _last(self, conversation: str, message: str | None = None) -> Entry | None:
        if not (text := self.store.last(conversation, message)):
            return None
        return known[1] if (known := self._latest.get(conversation)) and known[0] == text else Entry.read(text)

    def _require_there(self, conversation: str, entry: Entry) -> None:
        """After a wait, another conversation of the same id may have grown to the same length."""
        if not (log := self.store.log(conversation, entry.position)) or Entry.read(log[0]).dialogue != entry.dialogue:
            raise UnknownError("the conversation was deleted")

    def _past(self, conversation: str, entry: Entry, including: bool = True) -> Past:
        return Past(self.agent, self.store, conversation, entry.dialogue, entry.position + including)

    def _open(self, conversation: str, last: Entry | None) -> None:
        turn = self.agent.start(seed=(seed := randbits(32)))
        self._add(conversation, last, turn, kind="start", dialogue=token_hex(16), seed=seed)

    def _reply_to(self, conversation: str, entry: Entry) -> Entry:
        """Carries out the actions that an exchange waits for."""
        for _ in range(limits.ACTIONS):
            state = self._state(conversation, entry)
            turn = self._resumed(conversation, entry, state)
            self._require_there(conversation, entry)
            kept = {name: getattr(entry, name) for name in ("message", "words", "confidence", "opening", "missed")}
            if not (following := self._add(conversation, entry, turn, kind="resume", **kept)):
                # Another server was quicker, and its outcome stands.
                if not (later := self.store.log(conversation, entry.position + 1)):
                    raise UnknownError("the conversation was deleted")
                following = Entry.read(later[0])
            if not (entry := following).request:
                return entry
        raise ActionError(f"the turn does not end: it keeps asking for {entry.request}")

    def _resumed(self, conversation: str, entry: Entry, state: State) -> Turn:
        """A failure is an outcome like any other, where the action declares `failed`."""
        waiting: Any = StoredTurn(self.agent, entry, state)
        token = OCCASION.set(Occasion(conversation, f"{entry.dialogue}-{entry.position}"))
        is_done = False
        try:
            if not (outcome := self.agent.perform(waiting, self._past(conversation, entry, including=False))):
                raise Error("nothing carries out this action", fix="give --actions, or a function with --resources")
            # What goes wrong from here on is not the action's fault, unless it gave a list of things to do.
            is_done = outcome.kind is not Kind.LIST and bool(self.agent.world.declared(waiting.request, outcome))
            turn = self.agent.resume(state, outcome, self._past(conversation, entry))
            messages(self.agent, turn)  # an outcome that cannot be put into words would fail again and again
            return turn
        except StoreError:
            raise
        except Error as error:
            if is_done or not (failure := self.agent.world.declared(waiting.request, "failed")):
                raise ActionError(error.cause, error.place, error.fix) from error
            _log.error("%s", error)
            return self.agent.resume(state, failure, self._past(conversation, entry))
        finally:
            OCCASION.reset(token)

    def _add(self, conversation: str, last: Entry | None, turn: Turn, **given: Any) -> Entry | None:
        usual: dict[str, Any] = {"message": None, "words": None, "confidence": 1, "opening": (), "missed": ()}
        usual |= {"dialogue": last.dialogue, "seed": last.seed} if last else {}
        program, outcome, request = self.agent.program, turn.outcome, turn.request
        entry = Entry(
            **usual | given,
            position=last.position + 1 if last else 0,
            time=datetime.now().astimezone().isoformat(timespec="milliseconds"),
            domain=program.domain.name,
            fingerprint=program.fingerprint,
            heard=[*map(str, turn.heard)],
            score=turn.score,
            outcome=str(outcome) if outcome else None,
            moves=[*map(str, turn.moves)],
            reply=[*(last.reply if last and outcome else ()), *messages(self.agent, turn)],
            request=str(request) if request else None,
            done=turn.done,
            state=turn.state.to_json(),
        )
        if not self.store.append(conversation, entry.position, entry.message, text := entry.write()):
            return None
        if len(self._latest) >= _REMEMBERED:
            self._latest.clear()
        self._latest[conversation] = text, entry, turn.state
        return entry

    def _state(self, conversation: str, entry: Entry) -> State:
        if (known := self._latest.get(conversation)) and known[1] is entry:
            return known[2]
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
    turns: list[Turn] = []
    for entry in entries:
        cause, past = (
            f"the theory has changed, and at entry {entry.position} of this conversation",
            turns[-limits.PAST_TURNS :],
        )
        try:
            if entry.kind == "start":
                turn = agent.start(seed=entry.seed)
            elif entry.outcome:
                turn = agent.resume(turn.state, entry.outcome, past)
            else:
                # As it was heard then: "tomorrow" is another day by now.
                reading = [*map(parse_term, entry.heard)], entry.score
                turn = agent.with_language(lambda *_: reading).step(turn.state, entry.words or "", past=past)  # noqa: B023
        except Error as error:
            if error.__cause__:  # a look-up's function has failed, and may yet recover
                raise
            _log.error("%s", error)  # it may quote what is not for a participant
            raise ConflictError(f"{cause}, the turn cannot be taken", fix="start a new one") from None
        now = [*map(str, (*turn.moves, *filter(None, [turn.request])))]
        if now != (then := [*entry.moves, *filter(None, [entry.request])]):
            _log.error("%s, it makes %s in place of %s", cause, ", ".join(now) or "no move", ", ".join(then) or "none")
            raise ConflictError(f"{cause}, it would have gone otherwise", fix="start a new one")
        turns.append(turn)
    return turn.state
