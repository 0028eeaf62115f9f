import json

import httpx
import pika
import pytest
from servers import eventually

import isu
from isu.serving import Conversations, MemoryStore, open_store
from isu.serving.brokers import QUEUE, Relay, open_broker

OWN = """
    import json, pathlib
    from isu.serving import MemoryStore

    class Store(MemoryStore):
        pass

    class Broker:
        def publish(self, events):
            with pathlib.Path(__file__).with_name("own.jsonl").open("a") as file:
                file.writelines(json.dumps(event) + "\\n" for event in events)
"""


def say(server, sender, words):
    sent = {"sender": sender, "message": words}
    assert httpx.post(f"{server.url}/webhooks/rest/webhook", json=sent, trust_env=False).status_code == 200


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_events_go_out_in_order_and_again_after_a_failure(shared_store, tmp_path):
    class Shaky:
        def publish(self, events):
            got.extend((one["conversation"], one["position"]) for one in events if tmp_path.name in one["conversation"])
            if len(got) == 4:
                raise OSError

    got, store, one, other = [], open_store(shared_store), f"a {tmp_path.name}", f"b {tmp_path.name}"
    served, relay = Conversations(isu.load("trip"), store), Relay(store, tmp_path.name, Shaky())
    while relay.send():
        pass
    for name in (one, other):
        served.say(name, "Paris", opens=True)
    with pytest.raises(OSError):
        relay.send()
    served.say(one, "London")
    assert (relay.send(), Relay(open_store(shared_store), relay.name, Shaky()).send()) == (5, 0)
    assert got == [(one, 0), (one, 1), (other, 0), (other, 1)] * 2 + [(one, 2)]


def test_a_line_that_a_crash_cut_short_spoils_no_other(tmp_path):
    (path := tmp_path / "events.jsonl").write_text('{"number": 1, "conv')
    Conversations(isu.load("trip"), store := MemoryStore()).start("c")
    Relay(store, *open_broker(str(path))).send()
    assert json.loads(path.read_text().splitlines()[1])["kind"] == "start"


def test_a_file_and_a_store_and_a_broker_of_ones_own(serve, write, tmp_path):
    own, files = write("own.py", OWN), [tmp_path / "events.jsonl", tmp_path / "own.jsonl"]
    say(serve("trip", "--store", own, "--broker", files[0], "--broker", own), "ann", "Paris")
    eventually(lambda: all(len(events_in(path)) == 2 for path in files))
    assert events_in(files[0]) == events_in(files[1]) and events_in(files[0])[1]["words"] == "Paris"


def test_a_broker_that_is_down_delays_events_and_no_reply(serve, rabbit, tmp_path):
    def taken():
        with pika.BlockingConnection(pika.URLParameters(address)) as link:
            (channel := link.channel()).queue_declare(QUEUE, durable=True)
            while body := channel.basic_get(QUEUE, auto_ack=True)[2]:
                got.setdefault(json.loads(body)["number"], json.loads(body)["words"])
        return len(got) == 4

    address, got = f"amqp://guest:guest@127.0.0.1:{rabbit.port}", {}
    server = serve("trip", "--store", tmp_path / "kept.db", "--broker", address)
    say(server, "ann", "Paris")
    eventually(lambda: open_store(str(tmp_path / "kept.db")).sent(f"amqp://127.0.0.1:{rabbit.port}") == 2)
    rabbit.kill()
    say(server, "ann", "London")
    server.kill()
    server.start()
    say(server, "ann", "yes")
    rabbit.start()
    eventually(taken)
    assert [*got.items()] == [(1, None), (2, "Paris"), (3, "London"), (4, "yes")]


@pytest.mark.parametrize("where", ["kafka://127.0.0.1", "notes.txt", "nowhere/events.jsonl", "amqp://x:secret@h:port"])
def test_what_is_no_broker_is_refused(where):
    with pytest.raises(isu.Error) as caught:
        open_broker(where)
    assert "secret" not in str(caught.value)
