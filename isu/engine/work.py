"""The private copy of the state on which a turn works.

It is a list of the state's slots, followed by three that last only for the turn.
"""

from typing import Any, TypeAlias

from isu import limits
from isu.errors import Error

Work: TypeAlias = list[Any]

STEPS, CALLS, RUN = -3, -2, -1
BUDGETS = (limits.STEPS, limits.CALLS)


def try_again(s: Work) -> bool:
    """Many conditions that each have several solutions take exponential time. They share the budget for calls."""
    s[CALLS] -= limits.CALLS / limits.TRIES
    if s[CALLS] < 0:
        fix = "put the conditions that can fail before those that have many solutions"
        raise Error(f"conditions were tried in more than {limits.TRIES:,} ways in one turn", fix=fix)
    return True


class EndlessError(Exception):
    """A budget is spent. With an argument, a DEF spent it, at that depth of recursion."""
