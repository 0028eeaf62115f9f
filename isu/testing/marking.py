"""Runs an exercise's checks on students' answers. Only their theories count: all else is the exercise's own."""

import _thread
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from threading import Timer
from typing import NamedTuple

from attrs import evolve

from isu import files, shipped
from isu.agent import Agent
from isu.analysis.modes import callees
from isu.analysis.theory import Key
from isu.engine.explain import Derivation
from isu.errors import Error, UnreadableError, clipped, counted, listing
from isu.resources.world import Resources
from isu.syntax import tree
from isu.syntax.printer import written
from isu.syntax.transcript import Dialogue
from isu.testing.bounds import Bounds
from isu.testing.search import verify
from isu.testing.transcripts import Failure, Suite, open_suite, run_dialogue
from isu.turn import reply

FILE, SECONDS, VERIFY = "exercise.isu", 10, "verify"


class Mark(NamedTuple):
    answer: str
    passed: Sequence[bool]  # for each check
    notes: Sequence[str]


class _TimeUp(BaseException):
    """No handler of a turn's errors is to catch it."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """By a signal that the interpreter only simulates, so that it works on Windows too."""
    is_running = True

    def stop(*_: object) -> None:
        if is_running:
            raise _TimeUp

    old, timer = signal.signal(signal.SIGABRT, stop), Timer(seconds, _thread.interrupt_main, [signal.SIGABRT])
    timer.start()
    try:
        yield
    finally:
        is_running = False
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGABRT, old)


def answers_in(folder: Path) -> list[Path]:
    """A file or a folder for each student."""
    if not folder.is_dir() or not (found := [path for path in sorted(folder.iterdir()) if _is_meant(Path(path.name))]):
        raise UnreadableError(f"{folder} is no folder of answers", fix="it has a file or a folder for each student")
    return found


def _is_meant(path: Path) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _own_name(path: Path) -> str:
    """Notepad adds .txt to a name."""
    return path.name.removesuffix(".txt")


class Exercise:
    """With `states`, one more check verifies each answer, up to that many."""

    def __init__(
        self, folder: Path, checks: Sequence[Path], file: str, resources: Resources, states: int | None = None
    ) -> None:
        self._paths, self.starter, self._resources, self._states = checks, folder / file, resources, states
        if not self.starter.is_file():
            raise UnreadableError(f"there is no {self.starter} for the answers to replace", fix="name that with --file")
        self._given = self._suites()
        if any(suite.agent.program.domain.learned for suite in self._given):
            raise Error(
                "the domain's learned parts would not fit the answers' rules", fix="take LEARN out of the exercise"
            )
        if not any(self.starter.resolve() in _used(suite.agent) for suite in self._given):
            raise Error(f"no check runs {self.starter}, so every answer would get the same mark")
        dialogues = [
            (path, one) for path, suite in zip(checks, self._given, strict=True) for one in suite.transcript.dialogues
        ]
        self.titles = [one.title or f"{path.name}:{one.span.line}" for path, one in dialogues]
        self.titles += [VERIFY] * bool(states)

    def _suites(self) -> list[Suite]:
        return [open_suite(path, resources=self._resources) for path in self._paths]

    def mark(self, answer: Path, seconds: float = SECONDS) -> Mark:
        """Each check has so many `seconds`, and so has loading."""
        notes = list[str]()
        try:
            with _time_limit(seconds), files.drafted(texts := self._texts(answer, notes)):
                pairs = zip(self._suites(), self._given, strict=True)
                suites = [evolve(own, agent=self._held_to(own.agent, given.agent, notes)) for own, given in pairs]
                used = {path for suite in suites for path in _used(suite.agent)}
                notes += (f"{path.name} is not used" for path in texts if path.resolve() not in used)
        except (Error, _TimeUp) as error:
            cause = _told(error) if isinstance(error, Error) else f"it did not load within {seconds:g} s"
            return Mark(answer.name, [False] * len(self.titles), [cause, *notes])
        checks: list[Callable[[], str | None]] = [
            partial(_run, suite, dialogue) for suite in suites for dialogue in suite.transcript.dialogues
        ]
        if self._states:
            checks.append(partial(self._verify, suites, self._states))
        troubles = [_in_time(check, seconds) for check in checks]
        failures = (f"{title}: {trouble}" for title, trouble in zip(self.titles, troubles, strict=True) if trouble)
        return Mark(answer.name, [not trouble for trouble in troubles], [*dict.fromkeys((*failures, *notes))])

    def _verify(self, suites: Sequence[Suite], states: int) -> str | None:
        """In the domain and theory of the first check that runs the answer."""
        agent = next((one.agent for one in suites if self.starter.resolve() in _used(one.agent)), suites[0].agent)
        faults = verify(agent, bounds=Bounds(states=states, seconds=inf)).faults
        return f"{faults[0].name} fails after {counted(faults[0].turns, 'turn')}" if faults else None

    def _texts(self, answer: Path, notes: list[str]) -> Mapping[Path, str]:
        """The answer in place of the exercise's file, and beside it any other theories that the student wrote."""
        found = [
            path
            for path in sorted(answer.rglob("*")) or [answer]
            if path.is_file() and _is_meant(path.relative_to(answer.parent))
        ]
        paths = [files.within(answer.parent, str(path.relative_to(answer.parent)), None) for path in found]
        sources = [path for path in paths if _own_name(path).lower().endswith(".isu")]
        named = [path for path in sources if _own_name(path).casefold() == self.starter.name.casefold()]
        taken = {path.name for folder in (self.starter.parent, shipped.THEORIES) for path in files.isu_files(folder)}
        others = [path for path in sources if path not in named and (_own_name(path) not in taken or path == answer)]
        if len(mains := named or others) != 1:
            cause = f"it is not clear which of {listing(path.relative_to(answer) for path in mains)} is the answer"
            raise Error(
                cause if mains else f"there is no answer among {listing(path.name for path in paths) or 'no files'}"
            )
        notes += (f"{path.name} is not used" for path in sources if path not in named and path not in others)
        texts = {self.starter.parent / _own_name(path): files.read(path) for path in others if path not in mains}
        return texts | {self.starter: files.read(mains[0])}

    def _held_to(self, agent: Agent, given: Agent, notes: list[str]) -> Agent:
        """An answer cannot switch off the properties that judge it."""
        properties = dict(agent.theory.properties)
        for name, claim in given.theory.properties.items():
            if name not in properties or _text(properties[name]) != _text(claim):
                notes.append(f"it drops or changes {name}, which is checked all the same")
                agent.program.check((*claim.given, *claim.then))
                properties[name] = claim
            for key in sorted(_called(claim, given)):
                # A relation that the exercise uses but does not define is the student's to write.
                if _clauses(given, key) and _clauses(agent, key) != _clauses(given, key):
                    notes.append(f"it changes the relation {key[0]}, on which {name} rests")
        return agent.with_theory(evolve(agent.theory, properties=properties))


def _used(agent: Agent) -> set[Path]:
    return {path.resolve() for path in (*agent.loaded.theory_paths, *files.domain_files(agent.loaded.domain_path))}


def _text(claim: tree.Property) -> list[list[str]]:
    return [[*map(written, part)] for part in (claim.given, claim.then)]


def _called(claim: tree.Property, agent: Agent) -> set[Key]:
    called = {node.key for node in tree.walk(*claim.given, *claim.then) if isinstance(node, tree.Call)}
    return called.union(*(callees(key, agent.theory.definitions) for key in called))


def _clauses(agent: Agent, key: Key) -> list[list[str]]:
    return [[*map(written, (clause.head, *clause.body))] for clause in agent.theory.definitions.get(key, ())]


def _told(error: Error) -> str:
    return f"{error.place.brief}: {error.cause}" if error.place else error.cause


def _in_time(check: Callable[[], str | None], seconds: float) -> str | None:
    try:
        with _time_limit(seconds):
            return check()
    except _TimeUp:
        return f"it took more than {seconds:g} s"
    except Error as error:
        return _told(error)


def _run(suite: Suite, dialogue: Dialogue) -> str | None:
    return _failed(failure) if (failure := run_dialogue(suite, dialogue)) else None


def _failed(failure: Failure) -> str:
    if expected := failure.expected:
        actual = reply(failure.turns, expected.words is not None)
        return f"expected {str(expected) or 'silence'}, but got {str(actual) or 'silence'}"
    if isinstance(failure.detail, Derivation) and failure.claim:
        return f"{failure.claim.span.text} does not hold"
    return clipped(failure.error.cause if failure.error else failure.fault.cause)
