"""Where a search gives up."""

from time import monotonic

from attrs import frozen

from isu.errors import counted


@frozen
class Bounds:
    turns: int | None = None
    states: int = 1_000_000
    seconds: float = 60
    megabytes: int = 2_000


class BoundError(Exception):
    """Its text names the bound that was met."""


class Meter:
    def __init__(self, bounds: Bounds) -> None:
        self._bounds, self._deadline = bounds, monotonic() + bounds.seconds

    def check(self, turns: int, states: int, megabytes: float) -> None:
        bounds = self._bounds
        if bounds.turns is not None and turns >= bounds.turns:
            raise BoundError(f"the bound of {counted(bounds.turns, 'turn')}")
        if states >= bounds.states:
            raise BoundError(f"the bound of {bounds.states:,} states")
        if monotonic() > self._deadline:
            raise BoundError(f"the bound of {bounds.seconds:g} s")
        if megabytes > bounds.megabytes:
            raise BoundError(f"the bound of {bounds.megabytes:,} MB")
