"""Transcripts, property-based testing and verification.

The public names are imported on use, since Hypothesis takes longer to load than all of isu.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(
        ("terms", "moves", "states", "states_for", "dialogues", "reachable_states", "machine"), "strategies"
    ),
    "verify": "search",
    "Bounds": "bounds",
    "Scope": "scope",
    "fuzz": "fuzzing",
    "compare": "comparison",
    "unfold": "automaton",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
