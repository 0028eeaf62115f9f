"""What the commands' arguments stand for."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from isu import files
from isu.agent import Agent
from isu.errors import Error, UnreadableError, clipped, listing
from isu.resources.world import Resources


def expand(names: Iterable[str], *suffixes: str) -> list[Path]:
    """The files that are named, or that lie anywhere in a named folder or shipped domain."""
    found: list[Path] = []
    for name in names:
        path = Path(name) if Path(name).exists() else files.find_domain(name)
        inside = [file for file in sorted(path.rglob("*")) if file.suffix in suffixes and file.is_file()]
        inside = [file for file in inside if not any(p.startswith(".") for p in file.relative_to(path).parts)]
        if path.is_dir() and not inside:
            raise UnreadableError(f"there is no {listing(suffixes, 'or')} file in {path}")
        found += inside or [path]
    return list(dict.fromkeys(found))


def resources(name: str | None) -> Resources:
    """The public functions that a Python file defines."""
    if name is None:
        return {}
    text, namespace = files.read(Path(name)), {"__name__": "resources", "__file__": name}
    try:
        exec(compile(text, name, "exec"), namespace)
    except Exception as error:
        raise Error(f"{name} failed: {clipped(repr(error))}") from None
    defined = {key: value for key, value in namespace.items() if getattr(value, "__module__", "") == "resources"}
    return {key: value for key, value in defined.items() if callable(value) and key[0] != "_"}


def with_hooks(agent: Agent, args: Namespace, selectors: Sequence[str] | None = None) -> Agent:
    """The agent with the selectors that the options name, the first having priority."""
    if not (names := args.selector if selectors is None else selectors):
        if args.threshold is not None and not (
            args.selector or selectors is not None or getattr(args, "against", None)
        ):
            raise Error("--threshold is for a selector's scores", fix="add --selector")
        return agent
    from isu import selectors as library

    found = []
    for name in names:
        if not name.endswith(".py"):
            found.append(library.load(name, agent, args.search))
        elif function := resources(name).get("select"):
            found.append(function)
        else:
            raise Error(f"{name} has no function select", fix="define select(choice)")
    return agent.with_selector(library.combine(found, args.threshold or 0) if found[1:] or args.threshold else found[0])
