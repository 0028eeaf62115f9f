"""`isu serve`: an agent over HTTP."""

import os
import socket
from argparse import Namespace
from pathlib import Path
from secrets import token_urlsafe

from isu.cli.inputs import agent_of, own_object, store_of, with_hooks
from isu.cli.output import complain
from isu.errors import Error, listing, needed
from isu.serving import Conversations
from isu.serving.brokers import Broker, Relay, open_broker

_PORT = 5005  # where Rasa's clients look


def run(args: Namespace) -> int:
    uvicorn, _ = needed("uvicorn", "serve"), needed("fastapi", "serve")
    from isu.serving.api import application

    agent, host, port = with_hooks(agent_of(args, args.theory), args), args.host or "127.0.0.1", args.port or _PORT
    brokers = dict(map(_broker, args.broker or ()))
    conversations = Conversations(agent, store_of(args))
    if conversations.idle:
        complain(
            f"warning: without --actions or --resources, {listing(conversations.idle)} will have the outcome failed"
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Error(f"cannot listen on {host}, port {port}: {error}", fix="choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    complain(f"The chat is at http://{f'[{host}]' if ':' in host else host}:{port}/, and the API's manual under /docs.")
    if not (token := os.environ.get("ISU_TOKEN")):
        complain(f"The token for reading conversations is {(token := token_urlsafe(24))}; ISU_TOKEN sets your own.")
    # An access log would show the ids, which are all that guards a conversation.
    app = application(conversations, token, args.cors or (), _is_quick(args))
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    for name, broker in brokers.items():
        Relay(conversations.store, name, broker).start()
    uvicorn.Server(config).run([listener])
    return 0


def _broker(where: str) -> tuple[str, Broker]:
    return (str(Path(where).resolve()), own_object(where, "Broker")) if where.endswith(".py") else open_broker(where)


def _is_quick(args: Namespace) -> bool:
    """A turn may wait for long in a user's own code, and in whatever is reached over a network."""
    named = [args.store or "", args.llm or "", *(args.selector or ())]
    return not (args.resources or any("://" in name or name.endswith(".py") for name in named))
