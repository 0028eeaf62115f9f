"""Move selectors that combine, remember, imitate or plan."""

from isu.selectors.arbitration import combine
from isu.selectors.demonstrations import demonstrations
from isu.selectors.memory import Memory
from isu.selectors.storage import load, save

__all__ = ["Memory", "combine", "demonstrations", "load", "save"]
