"""What `fuzz`, `verify`, `compare` and `mutate` share: bounds, progress, and saving what they find."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import fields

from isu.agent import Agent, load
from isu.cli.inputs import resources
from isu.cli.output import complain, emit, show, write_new
from isu.testing.bounds import Bounds
from isu.testing.faults import transcript
from isu.testing.scope import Scope
from isu.testing.search import Progress, Verdict


def agent_of(args: Namespace, theory: str | None) -> Agent:
    agent = load(args.domain, theory=theory, language=args.language, resources=resources(args.resources))
    for warning in agent.warnings:
        complain(warning)
    return agent


def scope_and_bounds(args: Namespace) -> tuple[Scope, Bounds]:
    given = {name: value for name, value in vars(args).items() if value is not None}
    scope, bounds = (
        {field.name: given[field.name] for field in fields(kind) if field.name in given} for kind in (Scope, Bounds)
    )
    return Scope(**scope), Bounds(**bounds)


@contextmanager
def progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield id
        return
    from rich.console import Console

    with Console(stderr=True).status("starting") as status:
        yield status.update


def save(args: Namespace, text: Callable[[Path], str]) -> None:
    if args.save:
        path = write_new(args.save, text)
        complain(f"saved as {path}")


def report(args: Namespace, verdict: Verdict, **more: object) -> int:
    if args.json:
        faults = [
            {
                "property": one.name,
                "rule": one.rule,
                "turns": one.turns,
                "dialogue": transcript([one], Path()),
                "report": str(one),
            }
            for one in verdict.faults
        ]
        data = {"ok": verdict.ok, "complete": verdict.complete, "states": verdict.states, "faults": faults}
        emit(data | {"scope": verdict.scope, "stopped": verdict.stopped, "unfired": verdict.unfired} | more)
    else:
        show(verdict)
    if verdict.faults:
        save(args, lambda folder: transcript(verdict.faults, folder))
    return 0 if verdict.ok else 1
