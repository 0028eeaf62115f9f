"""Move selectors that combine, remember, imitate or plan. The names are imported on use, since some need NumPy."""

from importlib import import_module
from typing import Any

_HOMES = {
    "combine": "arbitration",
    "demonstrations": "examples",
    "Memory": "memory",
    "Policy": "policy",
    "Reader": "reader",
    "Transformer": "transformer",
    "Planner": "planner",
    "train_planner": "training",
    "load": "storage",
    "save": "storage",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
