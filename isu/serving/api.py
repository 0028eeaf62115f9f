"""The HTTP API, the participants' page, and Rasa's REST channel."""

import asyncio
import logging
from collections.abc import Callable
from importlib.resources import files
from secrets import compare_digest, token_hex
from typing import Annotated, Any
from weakref import WeakValueDictionary

from fastapi import Depends, FastAPI, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from isu import limits
from isu.errors import Error
from isu.serving.conversations import ActionError, Conversations, UnknownError, WaitingError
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
_log = logging.getLogger("isu")


class Message(BaseModel, extra="forbid"):
    text: Words
    id: Id | None = Field(None, description="If this id was sent before, the stored reply comes back.")
    confidence: float = Field(1, ge=0, le=1)


class Reply(BaseModel):
    conversation: str
    reply: list[str]
    moves: list[str] = Field(description="The system's moves after the last action of the exchange.")
    done: bool


class RasaMessage(BaseModel):
    sender: Id = "default"
    message: Words
    message_id: Id | None = None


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


def application(conversations: Conversations, token: str) -> FastAPI:
    """`token` lets its bearer list, read and delete conversations."""
    app = FastAPI(title=f"isu: {conversations.agent.program.domain.name}", version="1", redoc_url=None)
    app.add_middleware(_Bounded)
    for kind in (Error, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    queues, page = WeakValueDictionary[str, asyncio.Lock](), files(__package__).joinpath("chat.html").read_text("utf-8")

    async def in_turn(method: Callable[..., Entry], conversation: str, *args: Any) -> Entry:
        """A conversation's messages wait here, where they hold no thread that another could use."""
        async with queues.setdefault(conversation, asyncio.Lock()):
            return await run_in_threadpool(method, conversation, *args)

    def reply(conversation: str, entry: Entry) -> Reply:
        return Reply(
            conversation=conversation, reply=[*entry.missed, *entry.reply], moves=[*entry.moves], done=entry.done
        )

    def owner(given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]) -> None:
        if not (given and compare_digest(given.credentials.encode(), token.encode())):
            raise HTTPException(401, "this needs the server's token", {"WWW-Authenticate": "Bearer"})

    @app.post("/webhooks/rest/webhook")
    async def rasa_message(sent: RasaMessage) -> list[dict[str, str]]:
        entry = await in_turn(conversations.say, sent.sender, sent.message, sent.message_id, 1, True)
        return [{"recipient_id": sent.sender, "text": text} for text in (*entry.opening, *entry.missed, *entry.reply)]

    @app.post("/conversations/{conversation:path}/messages")
    async def say(conversation: InPath, sent: Message) -> Reply:
        return reply(conversation, await in_turn(conversations.say, conversation, sent.text, sent.id, sent.confidence))

    @app.post("/conversations", status_code=201)
    async def start() -> Reply:
        return reply(conversation := token_hex(24), await in_turn(conversations.start, conversation))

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

    return app
