"""From stored conversations back to tests and tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from isu.render.tables import as_csv
from isu.serving.entries import Entry
from isu.syntax.transcript import Utterance

_AGAIN = 3  # times in a row
_COLUMNS = ("conversation", "position", "time", "words", "heard", "outcome", "reply", "moves")


def troubles(log: Sequence[Entry]) -> list[str]:
    last_moves = (entry.moves[-1:] for entry in log if not entry.request)
    found = {
        "not understood": any(entry.kind == "step" and entry.words and not entry.heard for entry in log),
        "asked again and again": any(move and len([*run]) >= _AGAIN for move, run in groupby(last_moves)),
        "an unlikely move": any(move.startswith("unlikely(") for entry in log for move in entry.moves),
        "an action failed": any(entry.outcome in ("failed", "timeout") for entry in log),
        "abandoned": not log[-1].done and _is_open(log[-1].state),
    }
    return [name for name, holds in found.items() if holds]


def _is_open(state: Mapping[str, Any]) -> bool:
    """Under a theory in which no dialogue ends, one is abandoned only with a question under discussion."""
    return "PROGRAM_STATE" in state or bool(state.get("SHARED", state).get("QUD"))


def transcript_lines(conversation: str, log: Sequence[Entry]) -> Iterator[str]:
    """The conversation as it went, whatever today's rules would make of it."""
    yield f"TODAY: {log[0].time[:10]}"
    for entry in log:
        if entry.kind == "start":
            yield from ("", f"--- conversation {conversation!a}, {entry.time}", f"SEED: {entry.seed}")
        elif entry.outcome:
            yield f"R> {entry.outcome}"
        else:
            yield f"U> {Utterance((entry.words or '').strip(), (), entry.confidence)}".rstrip()
        if not entry.request:
            # A channel's messages have their buttons and pictures apart, so only the moves tell all of such a turn.
            is_plain = entry.reply and all(message.keys() == {"text"} for message in entry.reply)
            yield f"S> {Utterance(entry.text, ())}" if is_plain else f"S> /{', '.join(entry.moves)}".rstrip("/ ")


def spreadsheet(logs: Mapping[str, Sequence[Entry]]) -> str:
    return as_csv([_COLUMNS, *(_row(conversation, entry) for conversation, log in logs.items() for entry in log)])


def _row(conversation: str, entry: Entry) -> list[object]:
    words, reply = entry.words if entry.kind == "step" else None, "" if entry.request else entry.text
    texts = (entry.time, words, ", ".join(entry.heard), entry.outcome, reply, ", ".join(entry.moves))
    return [conversation, entry.position, *(text or "" for text in texts)]
