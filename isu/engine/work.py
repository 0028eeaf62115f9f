"""The private copy of the state on which a turn works.

It is a list of the state's slots, followed by three that last only for the turn.
"""

from typing import Any, TypeAlias

from isu import limits
from isu.errors import Error

Work: TypeAlias = list[Any]

STEPS, CALLS, RUN = -3, -2, -1
BUDGETS = (limits.STEPS, limits.CALLS)


def spend_tries(s: Work, tries: int = 1, in_calls: bool = False) -> bool:
    """Nested loops and long chains of calls can take exponential time. They share the budget for recursion."""
    s[CALLS] -= tries * limits.CALLS / limits.TRIES
    if s[CALLS] < 0:
        fix = "let each DEF or macro call the next less often" if in_calls else "put the conditions that can fail first"
        raise Error(f"the turn has tried more than {limits.TRIES:,} ways", fix=fix)
    return True


class EndlessError(Exception):
    """A budget is spent. With an argument, a DEF spent it, at that depth of recursion."""
