"""`isu lsp`: the language server, on standard input and output."""

from argparse import Namespace
from importlib.util import find_spec

from isu.errors import Error


def run(args: Namespace) -> int:
    if not find_spec("pygls"):
        raise Error("the language server needs the extra lsp", fix='in a clone of isu, run: pip install ".[lsp]"')
    from isu.lsp.server import Server

    return Server().serve()
