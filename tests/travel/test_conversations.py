from collections import Counter
from pathlib import Path

from travel.converse import outcomes


def test_the_conversations_that_the_lexicon_was_tuned_on():
    tally = Counter(outcome for _, outcome, _ in outcomes(Path(__file__).with_name("tuning.toml")))
    assert tally["right"] >= 36
    assert tally["wrong"] == 0
