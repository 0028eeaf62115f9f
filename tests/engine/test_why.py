import pytest
from support import talk, theory

import isu


def test_a_failed_condition_with_its_bindings_and_the_way_down():
    why = talk(isu.load("trip"), "Malvern", "yes")[-1].why("integrateUsrAnswer")
    assert why.verdict == "failed"
    assert str(why).split("\n")[:7] == [
        "integrateUsrAnswer did not fire (qud.isu:59)",
        "  ✓ val(SHARED.LM, answer(sys, A))   A = yes",
        "  ✓ fst(SHARED.QUD, Q)               Q = ?x.depart-city(x)",
        "  ✓ not knows(Q, _)",
        "  ✗ combines(Q, A, P)                fits(depart-city, yes) is false: depart-city takes a city",
        "      DEF: combines(?x.P(x), V, P(V)) (qud.isu:20)   P = depart-city, V = yes",
        "        ✗ fits(P, V)   fits(depart-city, yes) is false: depart-city takes a city",
    ]


def test_a_new_rule_listed_last_is_told_its_rival(write):
    child = write("mine.isu", """THEORY: mine EXTENDS: qud
        CLASS: integrate U-RULE: late PRE: val(SHARED.LM, answer(sys, _)) EFF:""")  # fmt: skip
    why = talk(isu.load("trip", theory=child), "Malvern")[-1].why("late")
    assert (why.verdict, why.rival) == ("rival", "integrateUsrAnswer")
    assert "integrateUsrAnswer (qud.isu:59) comes first in the class integrate" in str(why)


@pytest.mark.parametrize(
    ("update", "verdict", "reason"),
    [
        ("no; r", "untried", "no failed, which ended the sequence"),
        ("ok orelse r", "untried", "ok succeeded before its orelse"),
        ("if in(OUT, a) then r", "untried", "if in(OUT, a) was false"),
        ("if empty(OUT) then ok else r", "untried", "if empty(OUT) was true"),
        ("ok", "untried", "no algorithm reaches it"),
        ("atomic (r; no)", "undone", "taken back"),
    ],
)
def test_what_the_algorithm_made_of_a_rule(load, update, verdict, reason):
    agent = load(theory("U-RULE: ok EFF: U-RULE: no PRE: in(OUT, z) EFF: U-RULE: r EFF:", update=update))
    why = talk(agent, "")[-1].why("r")
    assert why.verdict == verdict
    assert reason in str(why)


@pytest.mark.parametrize(
    ("pre", "reason"),
    [
        ("in(OUT, z)", "OUT is [a, b]"),
        ("fst(NEXT_MOVES, _)", "NEXT_MOVES is empty"),
        ("val(COUNT, _)", "COUNT is unset"),
        ("not in(OUT, X)", "in(OUT, a) holds"),
        ("size(OUT, N), N > 2", "2 > 2 is false"),
        ("forall(in(OUT, X), X = a)", "b = a is false"),
        ("setof(X, in(OUT, X), [_])", "the solutions are [a, b]"),
        ("pair(a, f(_))", "what holds is pair(a, b)"),
        ("pair(Z, _)", "no clause of pair matches"),
    ],
)
def test_the_reason_for_each_kind_of_condition(load, pre, reason):
    body = f"""INIT: set(OUT, [a, b]) DEF: pair(a, b) DEF: pair(b, f(c))
               U-RULE: r PRE: fst(LATEST_MOVES, say(Z)), {pre} EFF:"""
    agent = load(theory(body, update="r"))
    assert reason in str(talk(agent, "/say(c)")[-1].why("r"))


def test_an_unknown_rule_gets_a_suggestion():
    with pytest.raises(isu.Error, match="did you mean downdateQUD"):
        isu.load("trip").start().why("downdateQud")


def test_the_origin_of_a_fact():
    turns = talk(isu.load("trip"), "blorp", "Malvern", "London")
    assert str(isu.origin(turns, "dest-city(malvern)")).split("\n") == [
        "dest-city(malvern) was put into SHARED.BEL by integrateUsrAnswer (qud.isu:59) in turn 2",
        "  from answer(sys, malvern) in SHARED.LM",
        "  from ?x.dest-city(x) in SHARED.QUD",
        "  from not knows(?x.dest-city(x), _)",
    ]
    assert (isu.origin(turns, "~sleeper").rule, isu.origin(turns, "~sleeper").turn) == ("INIT", 0)
    with pytest.raises(isu.Error, match="does not hold"):
        isu.origin(turns, "dest-city(paris)")


def test_an_origin_includes_the_guards_of_the_effect(load):
    body = """INIT: set(A, [a, b]) MACRO: m(X) EFF: if in(A, z) then clear(A) else push(OUT, f(X))
              U-RULE: r EFF: forall in(A, X) do m(X)"""
    origin = isu.origin(talk(load(theory(body, fields="A: SET(ANY)", update="r")), ""), "f(b)")
    assert str(origin).split("\n")[1:] == ["  from b in A", "  from not in(A, z)"]
