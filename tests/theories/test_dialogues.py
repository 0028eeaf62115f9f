"""Every transcript in the project passes, and every shipped file is free of faults and warnings."""

from pathlib import Path

import pytest
import tick_list
from support import talk

import isu
from isu import shipped
from isu.testing.properties import violations
from isu.testing.transcripts import open_suite, run_dialogue
from isu.testing.walks import Walker

HERE = Path(__file__).parent
TRANSCRIPTS = sorted([*shipped.DOMAINS.rglob("*.dialogue"), *HERE.rglob("*.dialogue")])


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.name)
def test_transcript(path):
    suite = open_suite(path)
    failures = [run_dialogue(suite, dialogue) for dialogue in suite.transcript.dialogues]
    assert not any(failures), "\n\n".join(str(failure) for failure in failures if failure)


@pytest.mark.parametrize("folder", [shipped.DOMAINS, shipped.THEORIES, HERE], ids=lambda path: path.name)
def test_check_finds_nothing(command, folder):
    status, out, _ = command("check", folder)
    assert (status, out.split(": ")[-1]) == (0, "no faults\n"), out


def test_the_dialogues_fire_every_shipped_rule():
    fired, declared = set(), set()
    for path in TRANSCRIPTS:
        suite = open_suite(path)
        declared |= {rule.name.span.brief for rule in suite.agent.program.theory.rules.values()}
        for dialogue in suite.transcript.dialogues:
            run_dialogue(suite, dialogue, lambda turn: fired.update(firing.position.brief for firing in turn.trace))
    assert sorted(declared - fired) == []


WALKS = [
    *((HERE / "ibis" / "trips.isu", theory) for theory in ("ibis1", "ibis2", "ibis3", "ibis4", "ibis-plus")),
    *((domain, None) for domain in (HERE / "ibis" / "boiler.isu", "trip", "heating", "route", "town", "debate")),
]


@pytest.mark.parametrize(("domain", "theory"), WALKS, ids=lambda value: value and Path(value).stem)
def test_random_dialogues_break_no_property(domain, theory):
    agent = isu.load(domain, theory=theory)
    assert agent.program.theory.properties
    walker = Walker(agent, seed=0)
    for _ in range(60):
        for turn in walker.dialogue(25):
            assert [broken.name.name for broken in violations(agent, turn)] == []


@pytest.mark.parametrize("theory", ["ibis1", "ibis2", "ibis3", "ibis4", "ibis-plus"])
@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("en", "How much is a ticket?|to Rome|from Oslo|by plane|tomorrow|economy|no"),
        ("de", "Was kostet das?|nach Rom|von Oslo|mit dem Flugzeug|morgen|zweite Klasse|nein"),
        ("zh", "多少钱？|去罗马|从奥斯陆出发|坐飞机|明天|经济舱|不用"),
    ],
)
def test_travel_runs_unchanged_under_every_layer_in_every_language(theory, language, lines):
    turns = talk(isu.load("travel", theory=theory, language=language), *lines.split("|"))
    assert "164" in turns[-1].text
    assert not any("(" in turn.text for turn in turns)


def test_the_tick_list_in_the_manual_is_what_running_it_gives():
    assert tick_list.table() in (HERE.parent.parent / "docs" / "theories.md").read_text("utf-8")
