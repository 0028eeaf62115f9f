"""`isu serve`: an agent over HTTP."""

import os
import socket
from argparse import Namespace
from secrets import token_urlsafe

from isu.cli.output import complain
from isu.cli.searching import agent_of
from isu.errors import Error, needed
from isu.serving import Conversations, open_store
from isu.serving.stores import DEFAULT

_PORT = 5005  # where Rasa's clients look


def run(args: Namespace) -> int:
    uvicorn, _ = needed("uvicorn", "serve"), needed("fastapi", "serve")
    from isu.serving.api import application

    agent, host, port = agent_of(args, args.theory), args.host or "127.0.0.1", args.port or _PORT
    conversations = Conversations(agent, open_store(args.store or DEFAULT))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Error(f"cannot listen on {host}, port {port}: {error}", fix="choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    complain(f"The chat is at http://{f'[{host}]' if ':' in host else host}:{port}/, and the API's manual under /docs.")
    if not (token := os.environ.get("ISU_TOKEN")):
        complain(f"The token for reading conversations is {(token := token_urlsafe(24))}; ISU_TOKEN sets your own.")
    # An access log would show the ids, which are all that guards a conversation.
    config = uvicorn.Config(application(conversations, token), access_log=False, log_level="warning")
    uvicorn.Server(config).run([listener])
    return 0
