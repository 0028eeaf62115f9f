"""The one request that is ever sent: a chat completion."""

import json
import os
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from attrs import frozen

from isu import web
from isu.errors import Error, clipped, printable
from isu.simulation.encounter import OutageError

T = TypeVar("T")

KEY = "ISU_LLM_KEY"
SECONDS, REPLY_TOKENS = 60, 200
_SHORTEST_SECRET = 8  # local servers take placeholders such as "none", which a model may well say
_CHECK_URL = "check the URL, which for most servers ends in /v1, and the model's name"
_FIXES = {
    401: f"put a key that it accepts into the environment variable {KEY}",
    403: f"check that the key in {KEY} may use this model",
    429: "wait a while, use fewer workers, or check the account's quota",
}


class ModelWarning(UserWarning):
    """The model gave nothing that could be used. The dialogue went on without it."""


class RefusedError(Error):
    """The model has answered, but not as it was asked to."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


@frozen
class Endpoint:
    """It holds no key. Each request reads that from the environment, so that no pickle has it."""

    url: str
    model: str
    seconds: float = SECONDS

    def __attrs_post_init__(self) -> None:
        url = web.checked_url(self.url, "the endpoint", "http://127.0.0.1:8080/v1")
        if url.userinfo or url.query or url.fragment:
            raise Error("the endpoint's URL has a user, a query or a fragment", fix=f"a key goes into {KEY}")

    def ask(self, messages: Sequence[Message], *, seed: int | None = None, tokens: int = REPLY_TOKENS) -> str:
        """The model's likeliest answer or, with a `seed`, one that is drawn."""
        key = os.environ.get(KEY, "").strip()
        if not re.fullmatch("[!-~]*", key):
            raise OutageError(f"{KEY} has spaces or characters that no key has", fix="set it to the key alone")
        request = {"model": self.model, "messages": [message._asdict() for message in messages], "max_tokens": tokens}
        sampling = {"temperature": 0} if seed is None else {"temperature": 0.7, "seed": seed}
        try:
            text = _content(*self._post(json.dumps(request | sampling), key))
        except Error as error:
            raise OutageError(clipped(_without(key, f"{self.url} {error.cause}"), 400), fix=error.fix) from None
        return printable(_without(key, text) if len(key) >= _SHORTEST_SECRET else text).strip()

    def read(self, messages: Sequence[Message], reader: Callable[[str], T], tokens: int = REPLY_TOKENS) -> T:
        """What `reader` makes of the answer. If it raises, the model is shown the error and has one more try."""
        answer = self.ask(messages, tokens=tokens)
        try:
            return reader(answer)
        except Error as error:
            again = f"That is wrong: {clipped(error.cause, 300)}. {clipped(error.fix or 'Answer again.', 300)}"
        answer = self.ask([*messages, Message("assistant", clipped(answer)), Message("user", again)], tokens=tokens)
        try:
            return reader(answer)
        except Error as error:
            raise RefusedError(f"the model {self.model} answered {clipped(answer, 80)!r}: {error.cause}") from None

    def _post(self, request: str, key: str) -> tuple[int, bytes]:
        url, headers = f"{self.url.rstrip('/')}/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}
        try:
            return web.post(url, request, headers, self.seconds)
        except web.LateError as error:
            raise Error(error.cause, fix="raise --llm-timeout, or use a faster model") from None


def _without(key: str, text: str) -> str:
    return text.replace(key, f"<{KEY}>") if key else text


def _content(status: int, body: bytes) -> str:
    if 300 <= status < 400:
        raise Error(f"answered with a redirect (HTTP {status}), which is not followed", fix="give the final URL")
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    match status, data:
        case 200, {"choices": [{"message": {"content": str(text)}}, *_]}:
            return text
        case 200, _:
            what = "is not JSON" if data is None else "has no message with text"
            raise Error(f"sent a reply that {what}", fix=_CHECK_URL)
        # A server that refuses a key may quote a part of it.
        case _, {"error": {"message": str(why)}} | {"error": str(why)} | {"detail": str(why)} if status not in (
            401,
            403,
        ):
            reason = f": {why}"
        case _:
            reason = ""
    fix = _FIXES.get(status, "try again, or see the server's log" if status >= 500 else _CHECK_URL)
    raise Error(f"answered HTTP {status}{reason}", fix=fix)
