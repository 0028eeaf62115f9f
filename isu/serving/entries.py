"""The stored form of a turn."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

from attrs import frozen

from isu.errors import Error

FORMAT = 1
Messages: TypeAlias = Sequence[Mapping[str, Any]]  # each has text, or buttons, an image or the like
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class ConflictError(Error):
    """A conversation cannot go on as asked."""


@frozen(kw_only=True, slots=False)
class Entry:
    """A turn of the engine. One that waits for an action is followed by one of the kind `resume`."""

    kind: Literal["start", "step", "resume"]
    position: int
    time: str
    dialogue: str  # tells this dialogue from any other under the same conversation's id
    seed: int
    domain: str
    fingerprint: str  # of the rules that made it
    message: str | None  # the id that the client gave
    words: str | None  # of the user's, in this exchange
    confidence: float  # that the client gave
    heard: Sequence[str]
    score: float
    outcome: str | None
    moves: Sequence[str]
    opening: Messages  # what the system had said first, where these are the user's first words
    missed: Messages  # the reply to an earlier message, whose action had to be tried again
    reply: Messages  # of the exchange so far
    request: str | None
    done: bool
    state: Mapping[str, Any]

    @property
    def text(self) -> str:
        return " ".join(message["text"] for message in self.reply if "text" in message)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self)}

    def write(self) -> str:
        return _compact(self.to_json())

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            data = json.loads(text)
            if (found := data.pop("format")) != FORMAT:
                raise ConflictError(f"this conversation has the format {found}, and this isu reads format {FORMAT}")
            return cls(**data)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ConflictError("an entry of this conversation is damaged") from None
