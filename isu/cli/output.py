"""Writes to the terminal. Colour costs an import, so it waits until there is something to colour."""

import json
import sys
from collections.abc import Iterable
from typing import TextIO

from isu.errors import Diagnostic, printable

_STYLES = {
    r"✓|^ok\b|(?<= )\+ ": "green",
    r"✗|\berror:|^FAIL\b|(?<= )- |\^+$": "red",
    r"\bwarning:": "yellow",
    r"\(\S+\.isu:\d+\)|^ *\d+ \||^ *\(.*\)$": "dim",
    r"^[a-z][\w ']*:$": "bold",
}


def show(value: object, stream: TextIO | None = None) -> None:
    stream, text = stream or sys.stdout, printable(str(value))
    if not stream.isatty():
        return print(text, file=stream, flush=True)
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", style)
    Console(file=stream, soft_wrap=True).print(styled)


def complain(value: object) -> None:
    show(value, sys.stderr)


def emit(data: object) -> None:
    print(json.dumps(data, ensure_ascii=False), flush=True)


def as_data(diagnostics: Iterable[Diagnostic]) -> list[dict[str, object]]:
    return [
        {
            "severity": found.severity,
            "file": found.place and found.place.source.name,
            "line": found.place and found.place.line,
            "column": found.place and found.place.column,
            "cause": found.cause,
            "fix": found.fix,
        }
        for found in diagnostics
    ]
