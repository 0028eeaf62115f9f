"""What a button sends in place of words, as in Rasa: `/intent@0.8{"entity": "value"}`."""

import json
import re

from isu import limits
from isu.analysis.program import Program
from isu.errors import Error
from isu.model.data import from_data
from isu.model.terms import Term, compound, constant

_PAYLOAD = re.compile(r"\s*/([^{@]+)(?:@(\d*\.?\d+))?\s*(\{.*\})?", re.DOTALL)


def read_payload(program: Program, text: str) -> tuple[tuple[Term, ...], float] | None:
    """The moves and the confidence. None unless the user's moves are intents and entities, and this names an intent."""
    if not (found := _PAYLOAD.match(text)):
        return None
    is_move, intent = program.signature.fitter(program.user_moves), constant(found[1].strip())
    if "entity/2" not in program.signature.extent(program.user_moves).shapes or not is_move(intent):
        return None
    try:
        entities = [
            compound("entity", constant(name), from_data(value))
            for name, values in json.loads(found[3] or "{}").items()
            for value in (values if isinstance(values, list) else [values])
        ]
    except (Error, RecursionError, ValueError):
        return (), 1  # the intent alone might be acted on as if it were all
    if len(entities) >= limits.MOVES_PER_TURN:
        return (), 1
    return (intent, *filter(is_move, entities)), min(float(found[2] or 1), 1)
