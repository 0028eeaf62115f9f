import time
from concurrent.futures import ThreadPoolExecutor
from secrets import token_hex

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from support import program

from isu.serving import open_store
from isu.serving.conversations import read_log

OWNER = {"Authorization": "Bearer sesame"}
DEVICE = """
    import pathlib, time
    from isu.serving import action_key

    def switchOff(_):
        with open(keys := pathlib.Path(__file__).with_name("keys"), "a") as file:
            print(action_key(), file=file)
        time.sleep(60 * (len(keys.read_text().split()) == 1))
        return "ok"

    setTarget = addSlot = clearSlots = readTemperature = switchOff
"""


@pytest.fixture(scope="module")
def client():
    with httpx.Client(timeout=60, trust_env=False) as client:
        yield client


def send(client, server, sender, message, number=None):
    sent = {"sender": sender, "message": message, "message_id": number}
    return client.post(f"{server.url}/webhooks/rest/webhook", json=sent)


def test_the_api(serve, client):
    server = serve("travel", "--store", "memory", "--cors", "http://own.invalid")
    opened = client.post(f"{server.url}/conversations").json()
    own = f"{server.url}/conversations/{opened['conversation']}"
    assert (
        "Economy" in client.post(f"{own}/messages", json={"text": "flight from Oslo to Rome tomorrow, how much?"}).text
    )
    for headers in ({}, {"Authorization": "Bearer guess"}):
        tries = (("GET", own), ("DELETE", own), ("GET", f"{server.url}/conversations"))
        assert {client.request(*one, headers=headers).status_code for one in tries} == {401}
    assert [entry["kind"] for entry in client.get(own, headers=OWNER).json()] == ["start", "step"]
    assert client.post(f"{own}/messages", json={"text": "bye"}).json()["done"]
    assert client.post(f"{own}/messages", json={"text": "hello"}).status_code == 409
    assert client.delete(own, headers=OWNER).status_code == 204
    assert client.post(f"{own}/messages", json={"text": "hello"}).status_code == 404
    assert "/webhooks/rest/webhook" in client.get(f"{server.url}/openapi.json").json()["paths"]

    for _ in range(2):  # a sender who has left starts anew
        welcome, _ = send(client, server, 7, "bye").json()
        assert welcome == {"recipient_id": "7", **opened["reply"][0]}
    for body, status, cause in [
        (b'{"sender": "a", "mess', 422, "JSON"),
        (b"", 422, "JSON"),
        (b"[]", 422, "object"),
        (b"\xff", 422, "JSON"),
        (b"[" * 50_000, 422, "JSON"),
        (b'{"message": 5}', 422, "message: Input should be a valid string"),
        (b'{"message": "\\ud800"}', 422, "escape"),
        (b'{"message": "a", "sender": "\\u0000"}', 422, "sender"),
        (b'{"message": "%s"}' % (b"a" * 2001), 422, "2000 characters"),
        (b" " * 50_000_000, 413, "64,000 bytes"),
        (iter([b" " * 10_000] * 7), 413, "64,000 bytes"),
    ]:
        got = client.post(
            f"{server.url}/webhooks/rest/webhook", content=body, headers={"Content-Type": "application/json"}
        )
        assert got.status_code == status and cause in got.json()["error"]
    assert client.get(f"{server.url}/conversations", headers=OWNER).json() == ["7"]

    hook, body = f"{server.url}/webhooks/rest/webhook", b'{"message": "hello"}'
    assert len(client.post(f"{hook}?stream=true", content=body).text.splitlines()) == 2
    assert client.post(hook, content=body, headers={"Origin": "http://page.invalid"}).status_code == 415
    asking = {"Access-Control-Request-Method": "POST"}
    allowed = [client.options(hook, headers=asking | {"Origin": f"http://{name}.invalid"}) for name in ("own", "page")]
    assert [one.status_code for one in allowed] == [200, 400]


def test_eighty_messages_at_once_through_two_servers_are_each_stored_once(serve, client, shared_store):
    servers, name = [serve("travel", "--store", shared_store) for _ in range(2)], token_hex(4)
    with ThreadPoolExecutor(80) as pool:  # each message goes to both
        replies = [*pool.map(lambda n: send(client, servers[n % 2], name, f"Rome {n // 2}", n // 2), range(160))]
    assert {one.status_code for one in replies} == {200}
    assert [one.text for one in replies[::2]] == [one.text for one in replies[1::2]]
    log = read_log(open_store(shared_store), name)
    assert [entry.position for entry in log] == [*range(81)]
    assert sorted(int(entry.message) for entry in log[1:]) == [*range(80)]


def test_a_kill_during_an_action_loses_nothing(serve, client, write, tmp_path):
    args = "heating", "--resources", write("device.py", DEVICE), "--store", tmp_path / "kept.db"
    first, second, keys = serve(*args), serve(*args), write("keys", "")
    with ThreadPoolExecutor() as pool:
        cut_off = pool.submit(send, client, first, "ann", "switch the heating off", "m")
        while not (keys.read_text() or cut_off.done()):
            time.sleep(0.02)
        first.kill()
    assert cut_off.exception() and send(client, second, "ann", "switch the heating off", "m").status_code == 200
    log = client.get(f"{second.url}/conversations/ann", headers=OWNER).json()
    one, other = keys.read_text().split()
    assert [entry["kind"] for entry in log] == ["start", "step", "resume"] and one == other


def test_a_store_that_is_down_gives_503_and_changes_nothing(serve, client, redis):
    server = serve("travel", "--store", f"redis://127.0.0.1:{redis.port}")
    send(client, server, "ann", "how much is a flight from Oslo to Rome tomorrow?")
    redis.kill()
    assert send(client, server, "ann", "business", "m").status_code == 503
    redis.start()
    for _ in range(100):  # until it has read its log
        if (reply := send(client, server, "ann", "economy, one way", "m")).status_code != 503:
            break
    assert "164 euros" in reply.text


def test_the_page_keeps_text_as_text_and_outlasts_a_reload_and_a_restart(serve, tmp_path):
    server = serve("travel", "--store", tmp_path / "kept.db")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(
            viewport={"width": 800, "height": 500}
        )
        lines = page.locator("#log p")
        expect.set_options(timeout=30_000)

        def say(words, count):
            page.fill("input", words)
            page.press("input", "Enter")
            expect(lines).to_have_count(count)

        page.goto(server.url)
        expect(lines).to_have_count(1)
        say("<b>how much</b> is a flight from Oslo to Rome tomorrow?", 3)
        server.kill()
        say("economy, one way", 4)
        expect(page.locator("#status")).to_contain_text("Trying again")
        server.start()
        page.reload()
        expect(lines.last).to_contain_text("164 euros")
        say("bye", 7)
        page.screenshot(path=tmp_path / "chat.png")
        assert not page.locator("#log b").count() and page.is_disabled("input") and page.is_visible("#again")
