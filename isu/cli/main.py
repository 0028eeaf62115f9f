"""The command line. A command's module is imported only when it is used, to keep the start quick."""

import gc
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Any

from isu.cli.output import complain
from isu.errors import Error

_OPTIONS: dict[str, dict[str, Any]] = {
    "--theory": {"metavar": "NAME", "help": "a theory's name or file, in place of the domain's own"},
    "--language": {"metavar": "CODE", "help": "one of the domain's languages"},
    "--seed": {"metavar": "N", "type": int, "help": "the seed for random (0 by default)"},
    "--resources": {"metavar": "FILE", "help": "a Python file whose functions are look-ups and actions"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--trace": {"action": "store_true", "help": "show each rule that fires and what it changes"},
    "--step": {"action": "store_true", "help": "pick by hand wherever several rules of a class apply"},
    "domain": {"help": "a shipped domain (such as travel), a file or a folder"},
    "paths": {"nargs": "+", "metavar": "PATH", "help": "files, folders or shipped names"},
    "name": {"help": "the folder to make"},
}
_COMMANDS = {
    "chat": ("talk to a domain", "domain --theory --language --seed --resources --json --trace --step"),
    "check": ("find faults without running anything", "paths --theory --language --json"),
    "test": ("run .dialogue files", "paths --theory --language --seed --resources --json"),
    "new": ("start a working project", "name"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="isu", description="An information-state dialogue engine.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (job, options) in _COMMANDS.items():
        command = commands.add_parser(name, help=job, description=f"{job.capitalize()}.")
        for option in options.split():
            command.add_argument(option, **_OPTIONS[option])
    args = parser.parse_args(argv)
    gc.set_threshold(100_000)  # loading makes many objects and no garbage
    if not args.command:
        from importlib.metadata import version

        print(f"isu {version('isu')}" if args.version else parser.format_help())
        return 0 if args.version else 2
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")
    try:
        status: int = import_module(f"isu.cli.{args.command}").run(args)
        gc.freeze()  # spares the exit a last sweep
        return status
    except Error as error:
        complain(error)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        sys.stdout = None  # so that Python does not try to flush it again
        return 0
