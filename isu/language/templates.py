"""The phrases that can be heard, cut into words, and what each means once its slots are filled."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from typing import TypeAlias

from attrs import frozen

from isu.analysis.program import Program
from isu.engine.compiler import Compiler
from isu.errors import Error
from isu.language.lexicon import Lexicon, Phrase
from isu.language.quantities import upcoming
from isu.language.words import spelling
from isu.model import types as t
from isu.model.signature import CALENDAR
from isu.model.state import State
from isu.model.terms import Kind, Term
from isu.syntax import tree

# Phrases are matched in stages, each of which can fill its slots from those before: values, moves, moves made
# of other moves, and free text, which has to see where other phrases begin.
VALUES, MOVES, OUTER, TEXTS = STAGES = range(4)
GAP = "..."
Item: TypeAlias = str | tree.Expression  # a word, a gap or a slot


@frozen(eq=False)
class Template:
    phrase: Phrase
    items: Sequence[Item]
    words: frozenset[str]  # all of which an utterance must have
    rank: int
    stage: int
    text_slots: Mapping[str, bool]  # for each, whether it takes only a proper name
    goals: tree.Conditions  # which lead from the fillers $0, $1, ... to $term

    @property
    def is_bare(self) -> bool:
        return len(self.items) == 1 and not isinstance(self.items[0], str)


def moves_in(meaning: Term) -> tuple[Term, ...]:
    return meaning.args if meaning.kind is Kind.LIST else (meaning,)


class Templates:
    """`values` are the kinds of value, among DATE and TIME, for which the lexicon's own phrases count."""

    def __init__(self, lexicon: Lexicon, compiler: Compiler, values: set[t.Named]) -> None:
        self._compiler, program = compiler, compiler.program
        self._is_move = program.signature.fitter(program.user_moves)
        self._stateless = lru_cache(maxsize=4096)(partial(self._meaning, None))
        heard = (phrase for phrase in (*lexicon.own, *lexicon.base) if not phrase.is_said)
        self.all = [_template(phrase, rank, program) for rank, phrase in enumerate(heard)]
        # For each stage, the templates by their first word, or under None if they begin with a slot.
        self.stages: list[dict[str | None, list[Template]]] = [{} for _ in STAGES]
        for template in self.all:
            first, kind = template.items[0], _calendar_type(template.phrase.subject)
            if kind is None or kind in values:
                self.stages[template.stage].setdefault(first if isinstance(first, str) else None, []).append(template)

    def meaning(self, state: State | None, today: date, template: Template, *fillers: Term) -> Term | None:
        """A value, a move or a list of moves; None if the running theory has no such move."""
        if template.phrase.entry.guard:
            return self._meaning(state, today, template, *fillers) if state else None
        return self._stateless(today, template, *fillers)

    def bare(self, value: Term) -> list[Term]:
        """The moves that a value can be by itself."""
        meanings = (self.meaning(None, date.min, template, value) for template in self.all if template.is_bare)
        return [move for meaning in filter(None, meanings) for move in moves_in(meaning)]

    def _meaning(self, state: State | None, today: date, template: Template, *fillers: Term) -> Term | None:
        meaning = None if fillers or state else tree.ground(template.phrase.subject)
        try:
            known = {f"${index}": term for index, term in enumerate(fillers)}
            meaning = meaning or next(self._compiler.find(template.goals, state, known), {}).get("$term")
        except Error:
            return None  # such as arithmetic on a filler that is no number
        if not meaning or meaning.kind is Kind.NUMBER:
            return meaning
        if meaning.tag in CALENDAR:
            return self._compiler.program.signature.fit(CALENDAR[meaning.tag][0], upcoming(meaning, today))
        return meaning if all(map(self._is_move, moves_in(meaning))) else None


def _calendar_type(subject: tree.Expression) -> t.Named | None:
    return CALENDAR[subject.tag][0] if isinstance(subject, tree.Pattern) and subject.tag in CALENDAR else None


def _template(phrase: Phrase, rank: int, program: Program) -> Template:
    items = [item for part in phrase.parts for item in (_words(part) if isinstance(part, str) else [part])]
    text_slots = _text_slots(phrase, program) if phrase.slots else {}
    if isinstance(phrase.subject, tree.Arithmetic) or _calendar_type(phrase.subject):
        stage = VALUES
    elif text_slots:
        stage = TEXTS
    else:
        stage = MOVES if all(isinstance(slot, tree.Variable) for slot in phrase.slots) else OUTER
    slots = [tree.equation(f"${index}", slot) for index, slot in enumerate(phrase.slots)]
    goals = (*slots, *phrase.entry.guard, tree.equation("$term", phrase.subject))
    words = frozenset(item for item in items if isinstance(item, str) and item != GAP)
    return Template(phrase, items, words, rank, stage, text_slots, goals)


def _words(text: str) -> list[str]:
    first, *others = re.split(r"(?<=\s)\.\.\.(?=\s)", text)
    return [*spelling(first), *(item for piece in others for item in (GAP, *spelling(piece)))]


def _text_slots(phrase: Phrase, program: Program) -> dict[str, bool]:
    """The variables where a proposition takes a string: free text for a predicate, and otherwise a name."""
    signature, slots = program.signature, {}
    for node in tree.walk(phrase.subject):
        if isinstance(node, tree.Pattern) and node.kind is Kind.COMPOUND:
            for shape in signature.extent(t.PROP).shapes.get(node.tag, ()):
                for arg, type_ in zip(node.args, signature.arguments(shape, node.args), strict=True):
                    if isinstance(arg, tree.Variable) and t.STRING in signature.extent(type_).names:
                        slots[arg.name] = node.name not in program.domain.predicates
    return slots
