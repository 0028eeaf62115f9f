"""The tables of a corpus evaluation."""

from collections.abc import Iterator, Mapping
from typing import Any

from isu.render.tables import table

_SIDE_TASKS = {
    "responses": "responses",
    "queries": "constraints of queries",
    "out_of_scope": "out of scope",
    "induction": "arrows of induced schemas",
}


def _cell(score: Mapping[str, Any] | None) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(score["weighted_f1"], *score["interval"]) if score else "–"


def evaluation_lines(report: Mapping[str, Any]) -> Iterator[str]:
    if unit := report.get("zero_shot"):
        columns = report["held_out"].values()
        rows = [[name, f"{size:,}", *(f"{one[name]:.1f}" for one in columns)] for name, size in report["sizes"].items()]
        means = ["mean", f"{report['examples']:,}", *(f"{one:.1f}" for one in report["means"].values())]
        yield from table([[f"{unit} held out", "actions", *report["held_out"]], *rows, means])
        yield f"Next-action weighted F1. Rules and guided selector: {_cell(report)}, with a 95% interval over {unit}s."
    else:
        kinds = [*next(iter(report["rows"].values()))]
        yield from table([["", *kinds], *([name, *map(_cell, row.values())] for name, row in report["rows"].items())])
        yield f"Next-action weighted F1 on {report['examples']:,} actions of fold {report['fold']}, with 95% intervals."
    yield "The rules offered {actions:.1f} actions a turn, with the right one among them in {right:.1f}%.".format(
        **report["offered"]
    )
    for key, title in _SIDE_TASKS.items():
        yield from [
            f"{title}: {', '.join(f'{n} {v:.1f}'.replace('_', ' ') for n, v in report.get(key, {}).items())}"
        ] * (key in report)
    if confusions := report.get("confusions"):
        yield from (
            "",
            *table([["the operator did", "predicted", "times"], *([*map(str, one.values())] for one in confusions)]),
            "",
        )
    yield from (f"{name}: {seconds:.0f} s" for name, seconds in report.get("seconds", {}).items())
