"""Trained parts as JSON files. Loading one runs none of its content, and notices other rules."""

import json
import os
from pathlib import Path
from typing import Any

from isu import files, limits, selectors
from isu.agent import Agent
from isu.errors import Error, cause_of
from isu.saving import replace_file, write_new

FORMAT = 1
_SELECTORS = ("Memory", "Policy", "Planner", "Reader", "Transformer")


class StaleError(Error):
    """What a part was trained on has changed."""


def _fingerprint(part: Any, agent: Agent) -> str:
    return str(part.fingerprint(agent) if hasattr(part, "fingerprint") else agent.program.fingerprint)


def save(part: Any, agent: Agent, path: str | os.PathLike[str], replace: bool = False) -> Path:
    """A file that is there stays, unless it is to be replaced."""
    head = {"format": FORMAT, "kind": type(part).__name__, "theory": agent.theory.name}
    text = json.dumps(head | {"fingerprint": _fingerprint(part, agent)} | part.to_json(), ensure_ascii=False)
    return replace_file(Path(path), text) if replace else write_new(os.fspath(path), lambda _: text, suffix=".json")


def load(path: str | os.PathLike[str], agent: Agent, search: float | None = None, kind: Any = None) -> Any:
    """A selector, or else a part of the class `kind`. A planner shall `search` at this share of its choices."""
    data = files.read_json(Path(path), limits.SELECTOR_BYTES)
    if not isinstance(data, dict) or str(data.get("kind")) not in ([kind.__name__] if kind else _SELECTORS):
        raise Error(
            f"{path} is not a trained {kind.__name__.lower() if kind else 'selector'}", fix="isu train makes one"
        )
    if data.get("format") != FORMAT:
        raise Error(f"{path} has the format {data.get('format')}, and this version of isu reads format {FORMAT}")
    if data.get("fingerprint") != _fingerprint(found := kind or getattr(selectors, data["kind"]), agent):
        trained, here = data.get("theory"), agent.theory.name
        change = "has changed since" if trained == here else f"is not the theory {here}"
        what = "other example utterances" if hasattr(found, "fingerprint") else f"{trained}, which {change}"
        raise StaleError(f"{path} was trained on {what}", fix="train it again")
    try:
        part = found.from_json(data)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError, Error) as error:
        raise StaleError(f"{path} is damaged: {cause_of(error)}", fix="train it again") from None
    return part.for_agent(agent, search) if hasattr(part, "for_agent") else part
