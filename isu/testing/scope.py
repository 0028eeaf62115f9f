"""What makes a search finite: which inputs a user can give, and which outcomes an action can have."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache, cached_property, lru_cache
from itertools import pairwise, product
from math import floor, prod
from typing import Any, NamedTuple

from attrs import asdict, evolve, frozen

from isu import limits
from isu.analysis.program import Program
from isu.errors import Error, Span, counted, listing
from isu.model import types as t
from isu.model.terms import FRACTION, INTEGER, Kind, Term, as_term, build, listed, number, string, tag
from isu.syntax import tree
from isu.syntax.printer import written
from isu.syntax.transcript import Utterance

UNKNOWN_WORDS = "zzz"
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
_MIRROR = str.maketrans("<>", "><")
_CALENDAR = {"date/3": t.DATE, "time/2": t.TIME}
Bound = tuple[str, float]
_MOST_SIGNS = 6  # levels of ~ and ? that a type which recurses through them alone may take


class Input(NamedTuple):
    """A user's turn. `words` are "" beside moves or for silence, and None for noise."""

    moves: tuple[Term, ...] = ()
    score: float = 1.0
    words: str | None = ""

    @property
    def utterance(self) -> Utterance:
        return Utterance(self.words or None, self.moves if self.words == "" else None, self.score)


@frozen
class Scope:
    moves: int = 1  # in a turn
    depth: int = 2  # of compounds in a move; ~ and ? are free
    individuals: int = 3  # of each sort, besides those that the rules or plans name
    samples: int = 1  # of each open sort, besides the values that the rules name and their neighbours
    expected: bool = False  # only the moves that the theory expects, and those without arguments
    confidence: tuple[float, ...] = ()  # in place of one from each band

    def __str__(self) -> str:
        """As a transcript's SCOPE line has it: only what differs from the default."""
        given = {name: value for name, value in asdict(self).items() if value != getattr(Scope(), name)}
        numbers = {"expected": "", "confidence": " ".join(map(str, self.confidence))}
        return ", ".join(f"{name} {numbers.get(name, value)}".strip() for name, value in given.items())


def read_scope(span: Span) -> Scope:
    scope = Scope()
    for part in span.text.split(","):
        match part.split():
            case ["expected"]:
                scope = evolve(scope, expected=True)
            case ["confidence", *scores] if all(re.fullmatch(r"[01]|0?\.[0-9]+|1\.0+", one) for one in scores):
                scope = evolve(scope, confidence=tuple(map(float, scores)))
            case ["moves" | "depth" | "individuals" | "samples" as name, n] if re.fullmatch("[1-9][0-9]{0,5}", n):
                given: dict[str, Any] = {name: int(n)}
                scope = evolve(scope, **given)
            case _:
                raise Error(f"{part.strip()!r} is no part of a scope", span, "write it like: moves 2, expected")
    return scope


def mentioned(program: Program) -> list[tree.Node]:
    """Every node of the rules, relations, properties and plans."""
    theory, plans = program.theory, program.domain.plans.values()
    roots: list[tree.Node] = [algorithm.body for algorithm in theory.algorithms.values()]
    roots += [node for rule in theory.rules.values() for node in (*rule.pre, *rule.effects, *rule.post)]
    roots += [node for group in theory.definitions.values() for one in group for node in (one.head, *one.body)]
    roots += [node for macro in theory.macros.values() for node in macro.effects]
    roots += [node for init in theory.inits for node in init.effects]
    roots += [node for claim in theory.properties.values() for node in claim.given + claim.then]
    roots += [node for plan in plans for node in (plan.subject, *plan.items) if node]
    roots += theory.user.items if theory.user else ()
    return list(tree.walk(*roots))


class Space:
    """A scope, spelt out for a program. What its `rivals` name or compare with is taken in too."""

    def __init__(self, program: Program, scope: Scope, *rivals: Program) -> None:
        for name, most in limits.SCOPE.items():
            if getattr(scope, name) > most:
                raise Error(f"a scope's {name} can be at most {most}", fix=f"lower --{name}")
        self.program, self.scope = program, scope
        self._nodes = [node for one in (program, *rivals) for node in mentioned(one)]
        self._sampled: dict[Term, None] = {}
        self.named = dict.fromkeys(sorted(set(filter(None, map(tree.ground, self._nodes))), key=lambda term: term.key))
        self.kept: dict[str, list[Term]] = {}
        for sort, members in program.domain.individuals.items():
            free = set([member for member in members if member not in self.named][: scope.individuals])
            self.kept[sort] = [member for member in members if member in free or member in self.named]
        everyone = {member for members in program.domain.individuals.values() for member in members}
        self.cut = everyone - {member for members in self.kept.values() for member in members}
        self.terms, self.is_inside = cache(self._terms), lru_cache(maxsize=1 << 16)(self._is_inside)

    @cached_property
    def scores(self) -> list[float]:
        """One confidence for each band that the theory's numbers can tell apart."""
        if self.scope.confidence or "SCORE" not in self.program.layout.slots:
            return list(self.scope.confidence) or [1.0]
        compared, others = self._bounds
        bounds = [b for b in (*compared, *(b for b in others if isinstance(b[1], float))) if 0 <= b[1] <= 1]
        edges = sorted({0.0, 1.0, *(float(value) for _, value in bounds)}, reverse=True)
        banded = _one_of_each([1.0, *_middles(edges), *edges[1:]], bounds)
        steps = [step / 20 for step in range(20, -1, -1)] if self._computes else []
        return [*dict.fromkeys([*banded, *steps])]

    @property
    def _computes(self) -> bool:
        """Is the confidence, or what may hold it, put into a sum? The numbers then do not show its bands."""
        calls = [node for node in self._nodes if isinstance(node, tree.Call) and node.args[1:]]
        holders = {name for call in calls if written(call.args[0]) == "SCORE" for name in tree.variables(call.args[1])}
        return any(isinstance(node, tree.Arithmetic) and holders & {*tree.variables(node)} for node in self._nodes)

    @cached_property
    def _bounds(self) -> tuple[list[Bound], list[Bound]]:
        """The numbers that are compared with, and how; and the others, which may come to be compared in any way."""
        compared, others, seen = list[Bound](), list[Bound](), set[tree.Node]()
        for node in self._nodes:
            if isinstance(node, tree.Comparison):
                for side, sign in zip(node.args, (node.operator.translate(_MIRROR), node.operator), strict=True):
                    if (term := tree.ground(side)) and not isinstance(term.value, str):
                        compared.append((sign, term.value))
                        seen.add(side)
            elif node not in seen and (term := tree.ground(node)):
                if term.tag in _CALENDAR:
                    seen.update(tree.walk(node))
                elif not isinstance(term.value, str):
                    others += [("<", term.value), (">", term.value)]
        return compared, list(dict.fromkeys(others))

    def _samples(self, tags: set[str], names: set[t.Named]) -> Iterator[Term]:
        """A few values of each open sort; and those that the rules name, with their neighbours."""
        count, bounds = range(self.scope.samples), [*self._bounds[0], *self._bounds[1]]
        if INTEGER in tags:
            firsts, near = [i + 1 for i in count], [floor(v) + step for _, v in bounds for step in (0, 1, -1)]
            yield from map(number, [*firsts, *_one_of_each([*firsts, *near], bounds)])
        if FRACTION in tags:
            edges = sorted({value for _, value in bounds})
            yield from (number(i + 0.5) for i in count)
            fractions = _one_of_each([*(v for v in edges if isinstance(v, float)), *_middles(edges)], bounds)
            yield from map(number, fractions)
        if tag(Kind.STRING) in tags:
            yield from (string(f"text {i + 1}") for i in count)
            yield from (term for term in self.named if term.kind is Kind.STRING)
        for term in (term for term in self.named if _CALENDAR.get(term.tag) in names):
            yield from _around(term)
        yield from (as_term(date.fromordinal(740_000 + i)) for i in count if t.DATE in names)
        yield from (as_term(time((7 + i) % 24)) for i in count if t.TIME in names)

    def _terms(self, type_: t.Type, depth: int, signs: int = _MOST_SIGNS) -> list[Term]:
        """The type's terms in this scope. A list has no member or one; alternative questions are left out."""
        extent = self.program.signature.extent(type_)
        found = sorted(extent.members - self.cut, key=lambda term: term.key)
        found += (samples := dict.fromkeys(self._samples(extent.open, extent.names)))
        self._sampled |= samples
        found += self.terms(t.one_of([t.ANSWER, t.QUESTION]), depth, signs) if t.ANY in extent.names else ()
        for shape in (shape for shapes in extent.shapes.values() for shape in shapes):
            if isinstance(shape, t.Container) and depth:
                found += [listed(()), *(listed([member]) for member in self.terms(shape.element, depth - 1))]
            elif isinstance(shape, t.Form) and not _is_left_out(shape, extent.names):
                inner = (depth - 1, _MOST_SIGNS) if shape.name else (depth, signs - 1)
                choices = [self.terms(arg, *inner) for arg in shape.args] if min(inner) >= 0 else [[]]
                _require_few(prod(map(len, choices)))
                found += [build(shape.kind, shape.name, *args) for args in product(*choices)]
        return list(dict.fromkeys(found))

    @cached_property
    def moves(self) -> list[Term]:
        return self.terms(self.program.user_moves, self.scope.depth)

    def inputs(self, moves: Sequence[Term]) -> list[Input]:
        """Silence first, then shorter turns before longer, and sure ones before doubtful."""
        _require_few(len(self.scores) * len(moves) ** self.scope.moves)
        runs = (run for length in range(self.scope.moves) for run in product(moves, repeat=length + 1))
        wordless = [Input(words=UNKNOWN_WORDS), Input(score=0, words=None)] * ("INPUT" in self.program.layout.slots)
        return [Input(), *(Input(run, score) for run in runs for score in self.scores), *wordless]

    def has_sample(self, term: Term) -> bool:
        return term in self._sampled or any(map(self.has_sample, term.args))

    def _is_inside(self, term: Term) -> bool:
        return term not in self.cut and all(map(self.is_inside, term.args))

    def outcomes(self, request: Term, only_first: bool = False) -> list[Term]:
        declared = self.program.ontology.outcomes_of(request) or self.program.element("RESULTS")
        if only_first and isinstance(declared, t.OneOf):  # the first that is no failure
            declared = min(declared.options, key=lambda option: str(option) in ("failed", "rejected", "timeout"))
        if not (found := self.terms(declared, self.scope.depth)):
            raise Error(f"the action {request} has no outcome to try", fix="declare its outcomes with ACTION:")
        return found

    def __str__(self) -> str:
        scope, domain = self.scope, self.program.domain
        which = "each expected by the theory or without arguments"
        which = which if scope.expected else f"out of {len(self.moves):,} that are at most {scope.depth} deep"
        parts = [f"silence, or up to {counted(scope.moves, 'move')} a turn, {which}"]
        parts += [f"confidence {listing(self.scores, 'or')}"] * ("SCORE" in self.program.layout.slots)
        parts += ["noise and unknown words"] * ("INPUT" in self.program.layout.slots)
        sizes = [(sort, len(kept), len(domain.individuals[sort])) for sort, kept in self.kept.items()]
        cuts = [f"{kept} of {whole} in {sort}" for sort, kept, whole in sizes if kept < whole]
        parts.append(f"individuals: {listing(cuts)}" if cuts else "all individuals")
        parts += [f"of the open sorts, only {listing(self._sampled, most=12)}"] * bool(self._sampled)
        return "; ".join([*parts, "every choice and outcome"])


def _middles(edges: Sequence[float]) -> list[float]:
    return [round((one + other) / 2, 9) for one, other in pairwise(edges)]


def _one_of_each(candidates: Iterable[float], bounds: Sequence[Bound]) -> list[float]:
    """The first candidate for each way in which the comparisons can come out."""
    bands: dict[tuple[bool, ...], float] = {}
    for one in dict.fromkeys(candidates):
        bands.setdefault(tuple(_TESTS[sign](one, value) for sign, value in bounds), one)
    return list(bands.values())


def _around(term: Term) -> Iterator[Term]:
    """A date and the days beside it, or a time and the minutes beside it."""
    parts: list[Any] = [arg.value for arg in term.args]
    for step in (0, -1, 1):
        with suppress(ValueError, TypeError, OverflowError):
            if term.name == "date":
                yield as_term(date(*parts) + timedelta(days=step))
            else:
                yield as_term((datetime(2000, 1, 2, *parts) + timedelta(minutes=step)).time())


def _is_left_out(shape: t.Form, names: set[t.Named]) -> bool:
    return _CALENDAR.get(shape.tag) in names or shape.kind is Kind.ALTERNATIVE


def _require_few(count: int) -> None:
    if count > limits.INPUTS:
        raise Error(f"this scope has more than {limits.INPUTS:,} inputs", fix="lower --moves, --depth or --individuals")
