import csv

import pytest
from damage import NEVER_ENDS, NEVER_PUSHES

from isu import limits, shipped

RIGHT = "THEORY: exercise EXTENDS: qud\n"
CHECKS = """
    DOMAIN: trip
    THEORY: exercise
    --- opens
    S> Where do you want to go?
    --- =goes on
    U> Paris
    S> /ask(?x.depart-city(x))
"""
# Each level tries the one below for every pair of individuals.
SLOW = "".join(f"DEF: d{n + 1}(A) IF: individual(A), individual(B), d{n}(A), empty(SHARED.BEL)\n" for n in range(20))
SLOW += "DEF: d0(A) IF: A != A\nU-RULE: slow BEFORE: integrateSysAsk PRE: val(LATEST_SPEAKER, usr), d20(_) EFF:"


@pytest.fixture
def marks(write, command, tmp_path):
    def marks(answers):
        write("ex/exercise.isu", RIGHT)
        write("ex/checks.dialogue", CHECKS)
        for name, text in answers.items():
            write(f"class/{name}", text)
        assert command("mark", tmp_path / "ex", tmp_path / "class", "--seconds", 1, "--out", tmp_path / "m.csv")[0] == 0
        header, *rows = csv.reader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines())
        assert header == ["answer", "passed", "of", "opens", "'=goes on", "notes"]
        return {row[0]: (int(row[1]), row[-1]) for row in rows}

    return marks


def test_each_answer_gets_a_row_whatever_it_does(marks, monkeypatch):
    monkeypatch.setattr(limits, "TRIES", 10**15)
    qud = (shipped.THEORIES / "qud.isu").read_text()
    found = marks(
        {
            "ann.isu": RIGHT,
            "bo/Exercise.isu.txt": "THEORY: mine EXTENDS: helper",
            "bo/helper.isu": "THEORY: helper EXTENDS: qud",
            "cy/exercise.isu": qud.replace(*NEVER_ENDS),
            "di/exercise.isu": RIGHT + "U-RULE: (",
            "ed/answer.pdf": "%PDF",
            "flo.isu": RIGHT + SLOW,
            "gus/exercise.isu": RIGHT,
            "gus/qud.isu": qud.replace(*NEVER_PUSHES),
            "gus/checks.dialogue": "DOMAIN: trip",
        }
    )
    assert (found["ann.isu"], found["bo"], found["gus"]) == ((2, ""), (2, ""), (2, "qud.isu is not used"))
    for name, passed, note in [
        ("cy", 1, "downdateQUD keeps firing"),
        ("di", 0, "exercise.isu:2"),
        ("ed", 0, "no answer among answer.pdf"),
        ("flo.isu", 1, "more than 1 s"),
    ]:
        assert found[name][0] == passed and note in found[name][1]


def test_an_answer_cannot_drop_the_invariant_that_it_breaks(marks):
    wrong = RIGHT + "DROP: noContradiction INIT: add(SHARED.BEL, sleeper), add(SHARED.BEL, ~sleeper)"
    passed, note = marks({"ann.isu": wrong})["ann.isu"]
    assert passed == 0 and "breaks the invariant noContradiction" in note


def test_a_theory_that_nothing_extends_is_noted(marks):
    assert marks({"ann/exercise.isu": RIGHT, "ann/mine.isu": "THEORY: mine"})["ann"] == (2, "mine.isu is not used")
