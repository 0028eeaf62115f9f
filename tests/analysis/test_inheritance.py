import pytest
from support import DOMAIN, fired, talk, texts, theory

import isu

BASE = theory(
    """DEF: likes(paris)
    CLASS: main
    U-RULE: a EFF: push(OUT, a)
    U-RULE: b PRE: not in(OUT, b) EFF: forall likes(C) do push(OUT, C)
    CLASS: other
    U-RULE: c EFF: push(OUT, c)
    INVARIANT: i THEN: empty(NEXT_MOVES)""",
    fields="R: [ X: STACK(ANY) ]",
    update="each main; each other",
)


@pytest.fixture
def child(write):
    base = write("t.isu", BASE)
    return lambda text: isu.load(base, theory=write("child.isu", f"THEORY: child EXTENDS: t\n{text}"))


@pytest.mark.parametrize(
    ("text", "rules", "out"),
    [
        ("", "a b c", "a paris c"),
        ("CLASS: main U-RULE: d EFF:", "a b d c", "a paris c"),
        ("U-RULE: d BEFORE: b EFF:", "a d b c", "a paris c"),
        ("U-RULE: d AFTER: e EFF: U-RULE: e AFTER: a EFF:", "a e d b c", "a paris c"),
        ("U-RULE: a EFF: push(OUT, new)", "a b c", "new paris c"),
        ("CLASS: main U-RULE: a EFF:", "a b c", "paris c"),
        ("MOVE: a AFTER: c", "b c a", "paris c a"),
        ("CLASS: other ALSO: a", "a b c a", "a paris c a"),
        ("ALSO: c BEFORE: a", "c a b c", "c a paris c"),
        ("DROP: a, i", "b c", "paris c"),
        ("DEF: likes(oslo)", "a b c", "a paris oslo c"),
        ("DROP: likes DEF: likes(oslo)", "a b c", "a oslo c"),
        ("ALGORITHM: update c; a", "c a", "c a"),
        ("INIT: push(OUT, first)", "a b c", "first a paris c"),
    ],
)
def test_a_child_changes_rules(child, text, rules, out):
    turn = talk(child(text), "")[-1]
    assert (fired(turn), texts(turn.state["OUT"])) == (rules.split(), out.split())


def test_a_child_adds_retypes_and_drops_fields_and_adds_constructors(child):
    agent = child("""STATE: [ R: [ X: QUEUE(ANY), Y: PROP ] ] DROP: COUNT TYPE: MOVE = wave TYPE: PROP = odd(QUESTION)
                     INIT: push(R.X, 1), push(R.X, 2), set(R.Y, ~odd(?visa))""")
    state = talk(agent, "/wave, go")[-1].state
    assert (texts(state["R.X"]), str(state["R.Y"])) == (["1", "2"], "~odd(?visa)")
    assert "COUNT" not in state.to_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("STATE: [ C: INT ]", "C is a field of the state"),
        ("DROP: aa", "no aa to drop"),
        ("U-RULE: d BEFORE: bb EFF:", "no rule bb"),
        ("CLASS: main ALSO: z", "no rule z"),
        ("DROP: likes", "no condition likes"),
    ],
)
def test_faults_of_a_child(child, text, message):
    with pytest.raises(isu.Error, match=message):
        child(text)


def test_theories_that_extend_each_other(write):
    write("b.isu", "THEORY: b EXTENDS: a")
    with pytest.raises(isu.Error, match="in a circle: a extends b extends a"):
        isu.load(write("a.isu", "THEORY: a EXTENDS: b"))


def test_a_macro_or_an_algorithm_can_build_on_the_one_that_it_replaces(write, load):
    body = "MACRO: note(X) EFF: push(OUT, X) U-RULE: first EFF: note(paris) U-RULE: last EFF: note(oslo)"
    write("base.isu", theory(body, update="first").partition("DOMAIN:")[0])
    child = "THEORY: child EXTENDS: base MACRO: note(X) EFF: note(X), push(OUT, rome) ALGORITHM: update update; last"
    assert texts(talk(load(child + DOMAIN), "/go")[-1].state["OUT"]) == ["paris", "rome", "oslo", "rome"]
