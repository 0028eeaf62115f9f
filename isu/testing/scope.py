"""What makes a search finite: which inputs a user can give, and which outcomes an action can have."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time
from functools import cache, cached_property
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

from attrs import frozen

from isu import limits
from isu.analysis.program import Program
from isu.errors import Error, counted, listing
from isu.model import types as t
from isu.model.terms import FRACTION, INTEGER, Kind, Term, as_term, build, listed, number, string, tag
from isu.syntax import tree
from isu.syntax.transcript import Utterance

UNKNOWN_WORDS = "zzz"
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
_MIRROR = str.maketrans("<>", "><")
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
    samples: int = 1  # of each open sort, besides one on each side of every number that is compared with
    expected: bool = False  # only the moves that the theory expects, and those without arguments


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
    """A scope, spelt out for a program."""

    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope, self._nodes = program, scope, mentioned(program)
        self.named = {term for node in self._nodes if (term := tree.ground(node))}
        self.kept: dict[str, list[Term]] = {}
        for sort, members in program.domain.individuals.items():
            free = set([member for member in members if member not in self.named][: scope.individuals])
            self.kept[sort] = [member for member in members if member in free or member in self.named]
        everyone = {member for members in program.domain.individuals.values() for member in members}
        self.cut = everyone - {member for members in self.kept.values() for member in members}
        self.terms = cache(self._terms)

    @cached_property
    def scores(self) -> list[float]:
        """One confidence for each band that the theory's numbers can tell apart."""
        if "SCORE" not in self.program.layout.slots:
            return [1.0]
        edges = sorted({0, 1, *(value for _, value in self._bounds if 0 < value < 1)}, reverse=True)
        middles = [round((high + low) / 2, 6) for high, low in pairwise(edges)]
        return self._one_of_each([1.0, *middles, *map(float, edges[1:-1])], lambda value: 0 < value <= 1)

    @cached_property
    def _bounds(self) -> list[tuple[str, float]]:
        """Each number in the rules, with how it is compared. For a fraction used in another way, in every way."""
        bounds, seen = [], set[tree.Node]()
        for node in self._nodes:
            if isinstance(node, tree.Comparison):
                for side, sign in zip(node.args, (node.operator.translate(_MIRROR), node.operator), strict=True):
                    if (term := tree.ground(side)) and not isinstance(term.value, str):
                        bounds.append((sign, term.value))
                        seen.add(side)
            elif node not in seen and (term := tree.ground(node)) and isinstance(term.value, float):
                bounds += [("<", term.value), (">", term.value)]
        return bounds

    def _one_of_each(self, candidates: Iterable[float], counts: Callable[[float], bool]) -> list[float]:
        bands: dict[tuple[bool, ...], float] = {}
        for one in candidates:
            bands.setdefault(tuple(_TESTS[sign](one, value) for sign, value in self._bounds if counts(value)), one)
        return list(bands.values())

    def _samples(self, extent_tags: set[str], names: set[t.Named]) -> Iterator[Term]:
        count = range(self.scope.samples)
        if INTEGER in extent_tags:
            near = [value + step for _, value in self._bounds if isinstance(value, int) for step in (0, 1, -1)]
            firsts = [index + 1 for index in count]
            yield from map(number, [*firsts, *self._one_of_each([*firsts, *near], lambda v: isinstance(v, int))])
        yield from (number(index + 0.5) for index in count if FRACTION in extent_tags)
        yield from (string(f"text {index + 1}") for index in count if tag(Kind.STRING) in extent_tags)
        yield from (as_term(date.fromordinal(740_000 + index)) for index in count if t.DATE in names)
        yield from (as_term(time((7 + index) % 24)) for index in count if t.TIME in names)

    def _terms(self, type_: t.Type, depth: int, signs: int = _MOST_SIGNS) -> list[Term]:
        """The type's terms in this scope. A list has no member or one; alternative questions are left out."""
        extent = self.program.signature.extent(type_)
        found = sorted(extent.members - self.cut, key=lambda term: term.key)
        found += self._samples(extent.open, extent.names)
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
        _require_few(len(self.scores) * len(moves) ** min(self.scope.moves, 20))
        runs = (run for length in range(self.scope.moves) for run in product(moves, repeat=length + 1))
        wordless = [Input(words=UNKNOWN_WORDS), Input(score=0, words=None)] * ("INPUT" in self.program.layout.slots)
        return [Input(), *(Input(run, score) for run in runs for score in self.scores), *wordless]

    def is_inside(self, term: Term) -> bool:
        return term not in self.cut and all(map(self.is_inside, term.args))

    def outcomes(self, request: Term) -> list[Term]:
        declared = self.program.ontology.outcomes_of(request) or self.program.element("RESULTS")
        if not (found := self.terms(declared, self.scope.depth)):
            raise Error(f"the action {request} has no outcome to try", fix="declare its outcomes with ACTION:")
        return found

    def __str__(self) -> str:
        scope, domain = self.scope, self.program.domain
        which = "each expected by the theory or without arguments"
        which = which if scope.expected else f"out of {len(self.moves):,} that are at most {scope.depth} deep"
        parts = [f"silence, or up to {counted(scope.moves, 'move')} a turn, {which}"]
        parts += [f"confidence {listing(self.scores, 'or')}"] * (len(self.scores) > 1)
        parts += ["noise and unknown words"] * ("INPUT" in self.program.layout.slots)
        sizes = [(sort, len(kept), len(domain.individuals[sort])) for sort, kept in self.kept.items()]
        cuts = [f"{kept} of {whole} in {sort}" for sort, kept, whole in sizes if kept < whole]
        parts.append(f"individuals: {listing(cuts)}" if cuts else "all individuals")
        if any(not isinstance(sort, t.Exactly) for sort in domain.sorts.values()) and not scope.expected:
            parts.append("samples of the open sorts")
        return "; ".join([*parts, "every choice and outcome"])


def _is_left_out(shape: t.Form, names: set[t.Named]) -> bool:
    is_sampled = (shape.tag == "date/3" and t.DATE in names) or (shape.tag == "time/2" and t.TIME in names)
    return is_sampled or shape.kind is Kind.ALTERNATIVE


def _require_few(count: int) -> None:
    if count > limits.INPUTS:
        raise Error(f"this scope has more than {limits.INPUTS:,} inputs", fix="lower --moves, --depth or --individuals")
