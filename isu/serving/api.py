"""The HTTP API, the participants' page, and Rasa's REST channel."""

import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files
from secrets import compare_digest, token_hex
from typing import Annotated, Any
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, FastAPI, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from isu import limits
from isu.errors import Error
from isu.serving.conversations import ActionError, Conversations, UnfinishedError, UnknownError, WaitingError
from isu.serving.entries import ConflictError, Entry
from isu.serving.stores import StoreError

_ID: dict[str, Any] = {"min_length": 1, "max_length": limits.ID_CHARACTERS, "pattern": r"^\P{Cc}*$"}
Id = Annotated[str, Field(**_ID, coerce_numbers_to_str=True)]
InPath = Annotated[str, Path(**_ID)]
Words = Annotated[str, Field(max_length=limits.UTTERANCE_CHARACTERS, pattern=r"^[^\x00]*$")]
# A cause may name a path, a host or a secret, so it goes to the server's log and not to the client.
_HIDDEN: dict[type, tuple[int, str]] = {
    StoreError: (503, "the store is not answering; send the message again with the same id"),
    WaitingError: (502, "an earlier action still fails, so this message is not kept"),
    ActionError: (502, "an action failed; the message is kept, and sending it again with the same id tries once more"),
}
_REFUSED = (Error, HTTPException, RequestValidationError)
_THREADS = 500
_log = logging.getLogger("isu")


class Message(BaseModel, extra="forbid"):
    text: Words
    id: Id | None = Field(None, description="If this id was sent before, the stored reply comes back.")
    confidence: float = Field(1, ge=0, le=1)


class Reply(BaseModel):
    conversation: str
    reply: list[Mapping[str, Any]] = Field(description="Messages, each with text, buttons, an image or the like.")
    moves: list[str] = Field(description="The system's moves after the last action of the exchange.")
    done: bool


class RasaMessage(BaseModel):
    sender: Id = "default"
    message: Words
    message_id: Id | None = None


_RASA_PATH = "/webhooks/rest/webhook"
_RASA_BODY = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": RasaMessage.model_json_schema()}}}
}


class _Bounded:
    """Refuses a long body by its header, or else as soon as too much has come."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared, size = int(dict(scope.get("headers", ())).get(b"content-length", 0)), 0

        async def counted() -> Any:
            nonlocal size
            if declared <= limits.REQUEST_BYTES:
                event = await receive()
                if (size := size + len(event.get("body", b""))) <= limits.REQUEST_BYTES:
                    return event
            raise HTTPException(413, f"a request can have at most {limits.REQUEST_BYTES:,} bytes")

        await self._app(scope, counted, send)


async def _refusal(_: Request, error: Exception) -> Response:
    status, cause, headers = 500, "the theory failed on this message, which is not kept", None
    if isinstance(error, HTTPException):
        status, cause, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, cause = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        cause = "the body must be sent as application/json" if isinstance(error.body, bytes) else cause
    elif isinstance(error, UnknownError | ConflictError):
        status, cause = (
            404 if isinstance(error, UnknownError) else 409,
            "; ".join(filter(None, (error.cause, error.fix))),
        )
    else:
        _log.error("%s", error)
        status, cause = _HIDDEN.get(type(error), (status, cause))
    return JSONResponse({"error": cause.encode(errors="replace").decode()}, status, headers)


def application(
    conversations: Conversations, token: str, origins: Sequence[str] = (), is_quick: bool = False
) -> ASGIApp:
    """`token` lets its bearer list, read and delete conversations. Pages from `origins` may call the API.

    `is_quick` promises that a turn waits only for a local disk, unless it has an action. It then needs no thread.
    """
    app = FastAPI(title=f"isu: {conversations.agent.program.domain.name}", version="1", redoc_url=None)
    for kind in _REFUSED:
        app.add_exception_handler(kind, _refusal)
    for_turns = CapacityLimiter(_THREADS)  # threads of their own, so that slow turns hold up nothing else
    queues, page = WeakValueDictionary[str, asyncio.Lock](), files(__package__).joinpath("chat.html").read_text("utf-8")

    async def in_turn(conversation: str, words: str, message: str | None, confidence: float, opens: bool) -> Entry:
        """A conversation's messages wait here, where they hold no thread that another could use."""
        say = partial(conversations.say, conversation, words, message, confidence, opens)
        async with queues.setdefault(conversation, asyncio.Lock()):
            try:
                return say(waits=False) if is_quick else await to_thread.run_sync(say, limiter=for_turns)
            except UnfinishedError as rest:
                return await to_thread.run_sync(rest.finish, limiter=for_turns)

    def reply(conversation: str, entry: Entry) -> Reply:
        return Reply(
            conversation=conversation, reply=[*entry.missed, *entry.reply], moves=[*entry.moves], done=entry.done
        )

    def owner(given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]) -> None:
        if not (given and compare_digest(given.credentials.encode(), token.encode())):
            raise HTTPException(401, "this needs the server's token", {"WWW-Authenticate": "Bearer"})

    @app.post(_RASA_PATH, openapi_extra=_RASA_BODY, response_model=list[dict[str, Any]])
    async def rasa_message(request: Request) -> Response:
        """Rasa's REST channel. With `?stream=true`, each message is a line."""
        # Rasa's clients need not name the content type. A foreign page must, so that the browser asks first.
        if "origin" in request.headers and not request.headers.get("content-type", "").startswith("application/json"):
            raise HTTPException(415, "a page must send the body as application/json")
        try:
            sent = RasaMessage.model_validate_json(await request.body())
        except ClientDisconnect:
            return Response(status_code=400)
        except ValidationError as error:
            raise RequestValidationError([one | {"loc": ("body", *one["loc"])} for one in error.errors()]) from None
        entry = await in_turn(sent.sender, sent.message, sent.message_id, 1, True)
        items = [{"recipient_id": sent.sender, **one} for one in (*entry.opening, *entry.missed, *entry.reply)]
        if request.scope["query_string"] and request.query_params.get("stream", "").lower() == "true":
            return Response("".join(json.dumps(item) + "\n" for item in items), media_type="text/event-stream")
        return Response(json.dumps(items), media_type="application/json")

    @app.post("/conversations/{conversation:path}/messages")
    async def say(conversation: InPath, sent: Message) -> Reply:
        return reply(conversation, await in_turn(conversation, sent.text, sent.id, sent.confidence, False))

    @app.post("/conversations", status_code=201)
    def start() -> Reply:
        return reply(conversation := token_hex(24), conversations.start(conversation))

    @app.get("/conversations", dependencies=[Depends(owner)])
    def list_conversations() -> list[str]:
        return sorted(conversations.store.conversations())

    @app.get("/conversations/{conversation:path}", dependencies=[Depends(owner)])
    def read(conversation: InPath) -> list[dict[str, Any]]:
        return [entry.to_json() for entry in conversations.log(conversation)]

    @app.delete("/conversations/{conversation:path}", dependencies=[Depends(owner)], status_code=204)
    def delete(conversation: InPath) -> None:
        conversations.delete(conversation)

    @app.get("/webhooks/rest/")
    async def rasa_health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def chat() -> Response:
        return HTMLResponse(page)

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        """Rasa's channel needs nothing of FastAPI's routing, which would take a tenth of a turn's time."""
        if (scope.get("path"), scope.get("method")) != (_RASA_PATH, "POST"):
            return await app(scope, receive, send)
        try:
            response = await rasa_message(request := Request(scope, receive))
        except _REFUSED as error:
            response = await _refusal(request, error)
        await response(scope, receive, send)

    bounded = _Bounded(front)
    return CORSMiddleware(bounded, origins, allow_methods=["*"], allow_headers=["*"]) if origins else bounded
