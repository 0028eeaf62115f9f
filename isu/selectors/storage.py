"""Trained selectors as JSON files. Loading one runs none of its content, and notices other rules."""

import json
import os
from pathlib import Path
from typing import Any

from isu import files, limits, selectors
from isu.agent import Agent
from isu.engine.choices import Selector
from isu.errors import Error
from isu.saving import write_new

FORMAT = 1
_KINDS = ("Memory", "Policy", "Planner", "Reader")


def save(selector: Any, agent: Agent, path: str | os.PathLike[str]) -> Path:
    """A file that is there stays."""
    head = {"format": FORMAT, "selector": type(selector).__name__, "theory": agent.theory.name}
    data = head | {"fingerprint": agent.program.fingerprint} | selector.to_json()
    return write_new(os.fspath(path), lambda _: json.dumps(data, ensure_ascii=False), suffix=".json")


def load(path: str | os.PathLike[str], agent: Agent, search: float | None = None) -> Selector:
    """`search` is the share of its choices at which a planner shall search."""
    data = files.read_json(Path(path), limits.SELECTOR_BYTES)
    if not isinstance(data, dict) or str(data.get("selector")) not in _KINDS:
        raise Error(f"{path} is not a trained selector", fix="isu train makes one")
    if data.get("format") != FORMAT:
        raise Error(f"{path} has the format {data.get('format')}, and this version of isu reads format {FORMAT}")
    if data.get("fingerprint") != agent.program.fingerprint:
        trained, here = data.get("theory"), agent.theory.name
        change = "has changed since" if trained == here else f"is not the theory {here}"
        raise Error(f"{path} was trained on {trained}, which {change}", fix="train it again")
    kind = getattr(selectors, data["selector"])
    try:
        selector = kind.from_json(data)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError, Error) as error:
        raise Error(
            f"{path} is damaged: {getattr(error, 'cause', None) or repr(error)}", fix="train it again"
        ) from None
    found: Selector = selector.for_agent(agent, search) if hasattr(selector, "for_agent") else selector
    return found
