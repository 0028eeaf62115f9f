"""Trains each kind of learned part, and gives an agent those that its domain declares."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from shlex import quote
from typing import Any

from isu import files, selectors
from isu.agent import Agent
from isu.errors import Error
from isu.selectors import storage
from isu.selectors.examples import Demonstration, require_choices
from isu.syntax import tree
from isu.syntax.parser import require_ground

FOLDER, _OTHERS = "learned", ("interpreter", "detector")


def _class(kind: str) -> Any:
    """Imported on use, since they need NumPy or PyTorch. A selector's file names its own class."""
    return getattr(import_module(f"isu.learning.{kind}"), kind.title()) if kind in _OTHERS else None


def train(kind: str, agent: Agent, shown: Sequence[Demonstration], seed: int = 0, tolerance: float = 0) -> Any:
    if kind == "interpreter":
        return _class(kind).of(agent, seed)
    if kind == "detector":
        return _class(kind).of(shown, tolerance, seed)
    require_choices(sum(len(one.examples) for one in shown))
    if kind in ("reader", "guided"):
        return selectors.Reader.of(agent, shown, kind == "guided", seed)
    if kind in ("memory", "forgetful"):
        return selectors.Memory.of(shown, kind == "forgetful")
    return (selectors.Policy if kind == "imitation" else selectors.Transformer).of(shown, seed)


def _path(agent: Agent, kind: str) -> Path:
    language = f"-{agent.lexicon.language}" * (kind == "interpreter")
    return files.within(agent.loaded.domain_path.parent, f"{FOLDER}/{kind}{language}.json", None)


def _number(declared: tree.Pattern) -> float:
    return float(args[1].value) if (args := require_ground(declared).args)[1:] else 0


def train_declared(agent: Agent, seed: int = 0, progress: Callable[[str], object] = id) -> Iterator[Path]:
    """Each part takes the place of its file, once it is trained."""

    @cache
    def shown(declared: str) -> list[Demonstration]:
        path = files.within(agent.loaded.domain_path.parent, declared, None)
        return list(selectors.demonstrations(agent, sorted(path.rglob("*.dialogue")) or [path]))

    for kind, declared in agent.program.domain.learned.items():
        progress(f"training the {kind}")
        args = require_ground(declared).args
        yield save_declared(
            agent, kind, train(kind, agent, shown(args[0].name) if args else (), seed, _number(declared))
        )


def save_declared(agent: Agent, kind: str, part: Any) -> Path:
    return storage.save(part, agent, _path(agent, kind), replace=True)


def _has_examples(agent: Agent) -> bool:
    """A language without any does without an interpreter."""
    return any(entry.keyword == "ALONE" for entry in agent.program.domain.languages.get(agent.lexicon.language, ()))


def with_learned(agent: Agent) -> Agent:
    """Selectors and detectors are of the domain's own theory. Under another, only the interpreter counts."""
    found, folder = [], quote(str(agent.loaded.domain_path.parent))
    for kind, declared in agent.program.domain.learned.items():
        if not (_has_examples(agent) if kind == "interpreter" else agent.has_own_theory):
            continue
        if not (path := _path(agent, kind)).exists():
            raise Error(f"the {kind} has not been trained", declared.span, f"run: isu train all {folder}")
        try:
            part = storage.load(path, agent, kind=_class(kind))
        except storage.StaleError as error:
            raise Error(error.cause, declared.span, f"run: isu train all {folder}") from None
        if kind in _OTHERS:
            agent = agent.with_language(part) if kind == "interpreter" else agent.with_detector(part)
        else:
            found.append(selectors.combine([part], least) if (least := _number(declared)) else part)
    return agent.with_selector(selectors.combine(found) if found[1:] else found[0]) if found else agent
