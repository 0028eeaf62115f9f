"""The private copy of the state on which a turn works.

It is a list of the state's slots, followed by three that last only for the turn.
"""

from typing import Any, TypeAlias

from isu import limits

Work: TypeAlias = list[Any]

STEPS, CALLS, RUN = -3, -2, -1
BUDGETS = (limits.STEPS, limits.CALLS)


class EndlessError(Exception):
    """A budget is spent. With an argument, a DEF spent it, at that depth of recursion."""
