import csv
import json

import pytest

import isu
from isu import shipped
from isu.serving import Conversations, MemoryStore, action_key, open_store
from isu.serving.conversations import ActionError, WaitingError
from isu.serving.export import troubles

FARE = ["how much is a flight from Oslo to Rome tomorrow?", "economy", "one way", "not Rome, Paris"]
ACTIONS = ("setTarget", "addSlot", "clearSlots", "switchOff", "readTemperature")


@pytest.fixture
def heating(tmp_path):
    """Its actions cannot have the outcome `failed`, unless they `may_fail`."""

    def heating(function, may_fail=False):
        text = (shipped.DOMAINS / "heating" / "heating.isu").read_text()
        (path := tmp_path / "heating.isu").write_text(text if may_fail else text.replace("| failed", "| broken"))
        return isu.load(path, resources=dict.fromkeys(ACTIONS, function) if function else {})

    return heating


def test_a_stored_conversation_goes_as_one_in_memory_though_each_turn_has_a_new_server():
    agent, store = isu.load("travel"), MemoryStore()
    turn = agent.start()
    assert Conversations(agent, store).start("c").text == turn.text
    for words in FARE:
        turn = agent.step(turn.state, words)
        assert Conversations(agent, store).say("c", words).text == turn.text


def test_a_repeated_id_gets_the_stored_reply():
    served = Conversations(isu.load("travel"), MemoryStore())
    replies = [served.say("c", words, str(n), opens=True).reply for n, words in enumerate(FARE)]
    assert served.say("c", FARE[0], "0").reply == replies[0] and len(served.log("c")) == 1 + len(FARE)
    with pytest.raises(isu.Error, match="used for another message"):
        served.say("c", "other words", "0")


def test_a_turn_reads_no_more_of_the_store_as_the_conversation_grows():
    class Frugal(MemoryStore):
        def log(self, conversation, start=0):
            found = super().log(conversation, start)
            assert len(found) <= 1
            return found

    served = Conversations(isu.load("travel"), Frugal())
    sizes = [len(json.dumps(served.say("c", FARE[n % 4], str(n), opens=True).to_json())) for n in range(500)]
    assert max(sizes[-20:]) < 1.1 * max(sizes[:20])


def test_an_action_that_fails_is_tried_again_under_its_key(heating):
    keys = []

    def device(_):
        keys.append(action_key())
        return "ok" if keys[1:] else 1 / 0

    served = Conversations(heating(device), MemoryStore())
    with pytest.raises(isu.Error, match="ZeroDivisionError"):
        served.say("c", "switch the heating off", "m", opens=True)
    assert "confirm(heat-off)" in served.say("c", "switch the heating off", "m").moves
    served.say("c", "switch the heating off", "n")
    assert keys[0] == keys[1] != keys[2] and action_key() is None
    assert [entry.kind for entry in served.log("c")] == ["start", "step", "resume", "step", "resume"]


@pytest.mark.parametrize("again", ["switch the heating off", "hello"])
def test_after_a_failure_an_action_is_done_once_and_its_reply_is_not_lost(heating, again):
    outcomes = ["ok", "nonsense", "nonsense"]
    served = Conversations(heating(lambda _: outcomes.pop()), MemoryStore())
    for words, kind in (("switch the heating off", ActionError), ("bye", WaitingError)):
        with pytest.raises(isu.Error) as caught:
            served.say("c", words, opens=True)
        assert caught.type is kind
    entry, confirmed = served.say("c", again), served.log("c")[2]
    assert not outcomes and confirmed.outcome == "ok" and (entry.missed or entry.reply) == confirmed.reply


def test_the_outcome_that_was_stored_first_stands(heating):
    store = MemoryStore()
    quick = Conversations(heating(lambda _: "failed", True), store)
    slow = Conversations(heating(lambda _: quick.start("c") and "ok", True), store)
    assert slow.say("c", "switch the heating off", opens=True).outcome == "failed"


def test_a_changed_theory_replays_or_refuses(write):
    store = MemoryStore()
    Conversations(isu.load("travel"), store).say("c", FARE[0], opens=True)
    with pytest.raises(isu.Error, match=r"theory has changed, and at entry \d .* gone otherwise"):
        Conversations(isu.load("travel", theory="ibis1"), store).say("c", FARE[1])
    assert len(store.log("c")) == 2
    wider = write("wider.isu", "THEORY: wider\nEXTENDS: ibis-plus\nSTATE: [ EXTRA: INT ]\nINIT: set(EXTRA, 7)\n")
    entry = Conversations(isu.load("travel", theory=wider), store).say("c", "economy, one way")
    assert "164 euros" in entry.text and entry.state["EXTRA"] == "7"


@pytest.mark.parametrize(("entry", "message"), [('{"format": 2}', "has the format 2"), ("{", "damaged")])
def test_an_entry_that_cannot_be_read_is_never_a_new_conversation(entry, message):
    (store := MemoryStore()).append("c", 0, None, entry)
    with pytest.raises(isu.Error, match=message):
        Conversations(isu.load("travel"), store).say("c", "hello", opens=True)


def test_actions_that_cannot_fail_need_functions(heating):
    with pytest.raises(isu.Error, match="nothing would carry out setTarget"):
        Conversations(heating(None), MemoryStore())


@pytest.mark.parametrize("device", [None, lambda _: 1 / 0, lambda _: "nonsense"])
def test_the_theory_sees_a_failure_that_the_action_declares(heating, device):
    served = Conversations(heating(device, True), MemoryStore())
    assert "report(heat-off, failed)" in served.say("c", "switch the heating off", opens=True).moves
    assert "an action failed" in troubles(served.log("c"))


def test_an_opening_that_ends_the_dialogue_is_the_reply(write):
    text = "THEORY: brief EXTENDS: ibis1 INIT: set(PROGRAM_STATE, quit)"
    served = Conversations(isu.load("fares", theory=write("brief.isu", text)), MemoryStore())
    assert served.say("c", "hello", opens=True).done and len(served.log("c")) == 1


def test_an_old_id_gets_its_reply_while_a_later_action_waits(heating):
    served = Conversations(heating(lambda _: 1 / 0), MemoryStore())
    first = served.say("c", "hello", "1", opens=True)
    with pytest.raises(ActionError):
        served.say("c", "switch the heating off", "2")
    assert served.say("c", "hello", "1").text == first.text


def test_a_deleted_conversation_does_not_come_back_into_its_successor(heating):
    def device(_):
        other.delete("c")
        other.say("c", "hello", opens=True)
        return "ok"

    other = Conversations(heating(device), store := MemoryStore())
    with pytest.raises(isu.Error, match="was deleted"):
        Conversations(other.agent, store).say("c", "switch the heating off", opens=True)
    assert [entry.words for entry in other.log("c")] == [None, "hello"]


def test_a_served_selector_is_shown_the_past_that_it_would_be_in_memory():
    def shown(choice):
        seen.append([(turn.heard, turn.moves, turn.text, turn.utterance, turn.state) for turn in choice.past])

    seen, store, agent = [], MemoryStore(), isu.load("bargain", selector=shown)
    turns = [agent.start(seed=Conversations(agent, store).start("c").seed)]
    for words in ("no", "90 euros", ""):
        Conversations(agent, store).say("c", words)
        served = seen[-1]
        turns.append(agent.step(turns[-1].state, words, past=turns))
        assert served == seen[-1] and len(served) == len(turns) - 1


def test_from_conversations_back_to_tests(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = Conversations(isu.load("travel"), open_store())
    for name, lines in {"good": [*FARE, "bye"], "../bad": [FARE[0], "=1+1", "/xyzzy\nS> @0.5", " ", '"qq"']}.items():
        for words in lines:
            served.say(name, words, opens=True)
    (bad,) = json.loads(command("conversations", "list", "--bad", "--json")[1])
    assert (bad["id"], bad["troubles"]) == ("../bad", "not understood, asked again and again, abandoned")
    assert command("conversations", "export", "--domain", "travel", "--out", "seen")[0] == 0
    assert command("test", "seen")[0] == 0 and command("test", "seen", "--theory", "ibis1")[0] == 1
    command("conversations", "export", "--out", "all.csv")
    rows = [*csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines(keepends=True))]
    assert len(rows) == 12 and "'=1+1" in [row["words"] for row in rows]
    assert command("conversations", "delete")[0] == 2 and command("conversations", "delete", "--id", "good")[0] == 0
    assert served.store.conversations() == ["../bad"]
    served.store.append("broken", 0, None, "{")
    status, listed, complaint = command("conversations", "list")
    assert status == 1 and "../bad" in listed and "broken is left out" in complaint
    served.delete("broken")
    (tmp_path / "other.db").touch()
    assert (
        command("conversations", "list", "--store", "other.db")[0] == 2 and not (tmp_path / "other.db").stat().st_size
    )


def test_an_action_that_was_done_is_not_stored_as_failed_when_a_later_look_up_fails(load):
    text = """DOMAIN: pay USES: ibis4 SORT: task = order PRED: ref(int) ACTION: charge = ok | failed
              PLAN: order = [dev_do(charge), consultDB(?x.ref(x))] LANGUAGE: en HEAR: request(order) = "order" """
    references = [7, "no number"]
    agent = load(text, resources={"charge": lambda _: "ok", "ref": lambda _: references.pop()})
    served = Conversations(agent, MemoryStore())
    with pytest.raises(ActionError):
        served.say("c", "order", "m", opens=True)
    assert served.say("c", "order", "m").outcome == "ok"
