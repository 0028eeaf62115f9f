"""Checks a language by using it: every answer is said, and then heard again."""

from collections.abc import Iterator

from isu.engine.compiler import Compiler
from isu.errors import Diagnostic, listing
from isu.language.hearer import Hearer
from isu.language.lexicon import Lexicon
from isu.language.speaker import Speaker
from isu.model.terms import NO, YES, Kind, Term, compound, constant, negate
from isu.syntax import tree


def audit(lexicon: Lexicon, compiler: Compiler) -> Iterator[Diagnostic]:
    program, speaker, hearer = compiler.program, Speaker(lexicon, compiler), Hearer(lexicon, compiler)
    is_move = program.signature.fitter(program.user_moves)
    domain = program.domain
    answers = [YES, NO, *(member for sort in domain.individuals.values() for member in sort)]
    for name, sort in domain.predicates.items():
        values = domain.individuals.get(sort or "", [])[:50]
        answers += [compound(name, v) for v in values] if sort else [constant(name), negate(constant(name))]
    # The moves that give answers are whichever the lexicon hears a bare individual as.
    bare = [p.subject for p in lexicon.hear if len(p.parts) == 1 and isinstance(p.parts[0], tree.Variable)]
    for wrapper in dict.fromkeys(s.name for s in bare if isinstance(s, tree.Pattern) and len(s.args) == 1):
        for answer in dict.fromkeys(answers):
            move = compound(wrapper, answer)
            if is_move(move) and (text := speaker.words_for(move, None)):
                heard = [other.args[0] for other in hearer.hear(text, None) if other.tag == move.tag]
                if answer not in heard and any(_contradicts(answer, other) for other in heard):
                    culprit = max(hearer.readings(text, None), key=lambda reading: reading.end - reading.start)
                    cause = f'in {lexicon.language}, {move} is said as "{text}", which is heard as {listing(heard)}'
                    yield Diagnostic(cause, culprit.phrase.span, "is the phrase under the wrong move?", "warning")


def _contradicts(said: Term, heard: Term) -> bool:
    if said in (YES, NO):
        return heard in (YES, NO)
    return heard is negate(said) or (said.kind is Kind.COMPOUND and heard.tag == said.tag)
