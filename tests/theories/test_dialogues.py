"""Every transcript in the project passes, and every shipped file is free of faults and warnings."""

from pathlib import Path

import pytest

from isu import shipped
from isu.testing.transcripts import open_suite, run_dialogue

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
