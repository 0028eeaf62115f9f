"""Interpretation: from the user's words to moves, and how sure that is."""

from collections.abc import Sequence
from datetime import date
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple
from unicodedata import normalize

from isu import limits
from isu.engine.compiler import Compiler
from isu.errors import Error
from isu.language.chart import OUTER, VALUES, Chart, Reading, Template
from isu.language.lexicon import Lexicon, Phrase
from isu.language.quantities import INSTALL, Found, Quantities, upcoming
from isu.language.typos import Typos
from isu.language.words import Word, cut, spelling
from isu.model import types as t
from isu.model.signature import CALENDAR
from isu.model.state import State
from isu.model.terms import Kind, Term, as_term, string
from isu.syntax import tree

DOUBTFUL = 0.6  # the confidence in an utterance with a doubtful match in it


class Heard(NamedTuple):
    moves: tuple[Term, ...]
    confidence: float = 1.0


def moves_of(reading: Reading) -> tuple[Term, ...]:
    return reading.meaning.args if reading.meaning.kind is Kind.LIST else (reading.meaning,)


class Hearer:
    def __init__(self, lexicon: Lexicon, compiler: Compiler, today: date | None = None) -> None:
        program, self._lexicon, self._compiler, self._today = compiler.program, lexicon, compiler, today
        self._is_move = program.signature.fitter(program.user_moves)
        self._goals, self._stateless = cache(_goals), lru_cache(maxsize=4096)(partial(self._meaning, None))
        self._open = program.signature.extent(t.INDIVIDUAL).names
        self._can_doubt = "SCORE" in program.layout.slots  # a theory that cannot ask is given no guesses
        self.quantities = Quantities(
            lexicon.language,
            not self._open.isdisjoint((t.INT, t.REAL, t.TIME)),
            not self._open.isdisjoint((t.DATE, t.TIME)),
        )
        self.names: dict[tuple[str, ...], list[Term]] = {}
        for (member,) in compiler.relations.individual(None):
            for name in dict.fromkeys(map(spelling, lexicon.words.get(member, [member.name]))):
                self.names.setdefault(name, []).append(member)
        self._lengths: dict[str, int] = {}  # of the longest name that begins with each word
        for name in filter(None, self.names):
            self._lengths[name[0]] = max(len(name), self._lengths.get(name[0], 0))
        heard = (phrase for phrase in (*lexicon.own, *lexicon.base) if not phrase.is_said)
        self.templates = [Template.of(phrase, rank, self._text_slots(phrase)) for rank, phrase in enumerate(heard)]
        self._passes: list[dict[str | None, list[Template]]] = [{}, {}, {}, {}]
        for template in self.templates:
            first = template.items[0]
            if self._is_active(template):
                self._passes[template.stage].setdefault(first if isinstance(first, str) else None, []).append(template)

    def _text_slots(self, phrase: Phrase) -> dict[str, bool]:
        """The variables where a proposition takes a string: free text for a predicate, and otherwise a name."""
        program, slots = self._compiler.program, {}
        for node in tree.walk(phrase.subject) if phrase.slots else ():
            if isinstance(node, tree.Pattern) and node.kind is Kind.COMPOUND:
                for shape in program.signature.extent(t.PROP).shapes.get(node.tag, ()):
                    for arg, type_ in zip(node.args, program.signature.arguments(shape, node.args), strict=True):
                        if isinstance(arg, tree.Variable) and t.STRING in program.signature.extent(type_).names:
                            slots[arg.name] = node.name not in program.domain.predicates
        return slots

    def _is_active(self, template: Template) -> bool:
        subject = template.phrase.subject
        if template.stage != VALUES or not isinstance(subject, tree.Pattern):
            return True
        # Without the libraries, the "8th" of "March 8th" would pass for the 8th of this month.
        return CALENDAR[subject.tag][0] in self._open and (self.quantities.is_complete or subject.name != "date")

    @cached_property
    def _spelling(self) -> tuple[set[str], Typos]:
        """The words that are right as they stand, and an index of those that a typo can be mended to."""
        names = {word for name in self.names for word in name}
        phrases = [(tp.phrase, word) for tp in self.templates for word in tp.items if isinstance(word, str)]
        # Not the base lexicon's words, nor short ones: "want" is no slip for "won't".
        own = (word for phrase, word in phrases if len(word) > 4 and phrase not in self._lexicon.base)
        return names | {word for _, word in phrases}, Typos([*names, *own])

    def hear(self, text: str, state: State | None) -> Heard:
        if len(text) > limits.UTTERANCE_CHARACTERS:
            cause = f"an utterance can have at most {limits.UTTERANCE_CHARACTERS:,} characters"
            raise Error(f"{cause}, and this has {len(text):,}")
        text = normalize("NFKC", text)
        words = cut(text)
        chosen = self._choose(self.readings(text, words, state), state)
        if t.STRING in self._open and state and (whole := self._as_free_text(text, chosen, state)):
            return Heard((whole,))
        if not self.quantities.is_complete and self._open & {t.DATE, t.TIME}:
            self._require_libraries(words, chosen, state)
        moves = tuple(move for reading in chosen for move in moves_of(reading))
        return Heard(moves, DOUBTFUL if any(reading.is_doubtful and moves_of(reading) for reading in chosen) else 1.0)

    def readings(self, text: str, words: list[Word], state: State | None) -> list[Reading]:
        today = self._today or date.today()
        quantities = [list(self.quantities.at(text, words, start, today)) for start in range(len(words))]
        mended = self._mend(words, quantities) if self._can_doubt else {}
        values = [self._named(words, start) for start in range(len(words))]
        for named, found in zip(values, quantities, strict=True):
            named += [one for one in found if all(one.end != other.end for other in named)]
        chart = Chart(text, words, values, set(mended))
        chart.fill(
            self._passes,
            lambda p, terms: (
                self._meaning(state, today, p, *terms) if p.entry.guard else self._stateless(today, p, *terms)
            ),
        )
        plausible = [reading for reading in chart.readings if self._is_plausible(reading, words, mended, state)]
        return [
            r._replace(is_doubtful=True) if self._is_mere_hint(r, plausible, words, state) else r for r in plausible
        ]

    def _is_mere_hint(
        self, one: Reading, readings: Sequence[Reading], words: Sequence[Word], state: State | None
    ) -> bool:
        """A MAYBE is sure enough if it is expected, or is all that was said but for "please" and the like."""
        if not one.is_hint or self._is_expected(one, state):
            return False
        covering = (r for r in readings if r is one or not moves_of(r))
        return len({index for r in covering for index in range(r.start, r.end)}) < len(words)

    def _mend(self, words: list[Word], quantities: Sequence[Sequence[Found]]) -> dict[int, str]:
        """Put typos right, and give what was typed at each such position."""
        (known, typos), mended = self._spelling, {}
        taken = {index for start, found in enumerate(quantities) for f in found for index in range(start, f.end)}
        for index, word in enumerate(words):
            if word.text in known or index in taken:
                continue
            if meant := typos.meant(word.text):
                words[index] = word._replace(text=meant)
                mended[index] = word.text
        return mended

    def _named(self, words: Sequence[Word], start: int) -> list[Found]:
        texts = [word.text for word in words[start : start + self._lengths.get(words[start].text, 0)]]
        found = [(end, self.names.get(tuple(texts[:end]), ())) for end in range(1, len(texts) + 1)]
        return [Found(start + end, term) for end, terms in found for term in terms]

    def _meaning(self, state: State | None, today: date, phrase: Phrase, *fillers: Term) -> Term | None:
        """What a phrase means with these fillers, if the running theory has such moves."""
        meaning = None if fillers or phrase.entry.guard else tree.ground(phrase.subject)
        if not meaning and (state or not phrase.entry.guard):
            known = {f"${index}": term for index, term in enumerate(fillers)}
            try:
                meaning = next((f["$term"] for f in self._compiler.find(self._goals(phrase), state, known)), None)
            except Error:
                return None  # such as arithmetic on a filler that is no number
        if meaning and meaning.kind is Kind.NUMBER:
            return meaning
        if meaning and meaning.tag in CALENDAR:
            return self._compiler.program.signature.fit(CALENDAR[meaning.tag][0], upcoming(meaning, today))
        moves = () if not meaning else meaning.args if meaning.kind is Kind.LIST else (meaning,)
        return meaning if all(map(self._is_move, moves)) else None

    def _is_expected(self, reading: Reading, state: State | None) -> bool:
        return state is not None and any(self._compiler.expects(move, state) for move in moves_of(reading))

    def _is_plausible(
        self, reading: Reading, words: Sequence[Word], mended: dict[int, str], state: State | None
    ) -> bool:
        """With nothing around it to go by, "place" is no slip for "plane", and "one" no answer, unless expected."""
        first, length = words[reading.start].text, reading.end - reading.start
        typed = mended.get(reading.start)
        is_guess = length == 1 and typed is not None and len(first) < 6 and sorted(typed) != sorted(first)
        is_loose = reading.template.is_bare or reading.template.stage == OUTER
        is_spelt = is_loose and _has_number(reading.meaning) and not words[reading.end - 1].text[-1].isdigit()
        return not (is_guess or is_spelt) or length == len(words) or self._is_expected(reading, state)

    def _choose(self, readings: list[Reading], state: State | None) -> list[Reading]:
        """The longest readings that do not overlap, in the order of the words."""
        by_stretch: dict[tuple[int, int], list[Reading]] = {}
        for reading in sorted(readings, key=lambda r: (r.start - r.end, r.is_doubtful, r.start, r.template.rank)):
            by_stretch.setdefault((reading.start, reading.end), []).append(reading)
        taken: set[int] = set()
        chosen = []
        for stretch, rivals in by_stretch.items():
            if taken.isdisjoint(range(*stretch)):
                taken.update(range(*stretch))
                chosen.append(self._likeliest(rivals, state) if rivals[1:] else rivals[0])
        return sorted(chosen, key=lambda reading: reading.start)

    def _likeliest(self, rivals: list[Reading], state: State | None) -> Reading:
        """Of readings of the same words, the first that is expected. The domain's hide the base lexicon's."""
        own = [reading for reading in rivals if reading.template.phrase not in self._lexicon.base] or rivals
        first, *others = [reading for reading in own if self._is_expected(reading, state)] or own
        is_homonym = any(other.template is first.template and other.meaning is not first.meaning for other in others)
        return first._replace(is_doubtful=True) if is_homonym else first

    def _as_free_text(self, text: str, chosen: Sequence[Reading], state: State) -> Term | None:
        """Where free text is expected and nothing better was heard, the whole utterance is the answer."""
        if any(moves_of(r) and (not r.template.is_bare or self._is_expected(r, state)) for r in chosen):
            return None
        whole = string(text.strip().rstrip(".!。").strip())
        moves = (self._stateless(date.min, tp.phrase, whole) for tp in self.templates if tp.is_bare and whole.name)
        return next((move for move in moves if move and self._compiler.expects(move, state)), None)

    def _require_libraries(self, words: Sequence[Word], chosen: Sequence[Reading], state: State | None) -> None:
        """Without them, "8 May" would pass for the number 8. Say what is missing instead."""
        sample = next(
            (self._stateless(date.min, tp.phrase, as_term(date.max)) for tp in reversed(self.templates) if tp.is_bare),
            None,
        )
        is_read = any(self._is_expected(reading, state) for reading in chosen)
        if (
            sample
            and state
            and not is_read
            and any(w.text[0].isdigit() for w in words)
            and self._compiler.expects(sample, state)
        ):
            raise Error("dates other than 2027-05-31 need the extra language", fix=INSTALL)


def _has_number(term: Term) -> bool:
    return term.kind is Kind.NUMBER or (term.tag not in CALENDAR and any(map(_has_number, term.args)))


def _goals(phrase: Phrase) -> tree.Conditions:
    slots = [tree.equation(f"${index}", slot) for index, slot in enumerate(phrase.slots)]
    return (*slots, *phrase.entry.guard, tree.equation("$term", phrase.subject))
