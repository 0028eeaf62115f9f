"""Passes the store's entries on to brokers, apart from the turns, so that no reply waits for one."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any, Protocol
from urllib.parse import urlsplit

from isu.errors import Error, cause_of, clipped, needed
from isu.serving.stores import Store

EXCHANGE, QUEUE = "isu", "isu_events"
_BATCH, _PAUSE, _LONGEST_PAUSE = 200, 0.2, 5


class Broker(Protocol):
    def publish(self, events: Sequence[Mapping[str, Any]]) -> None:
        """Returns once they are all safe. If it raises, they are all offered again."""


class FileBroker:
    def __init__(self, path: Path) -> None:
        self._path = path

    def publish(self, events: Sequence[Mapping[str, Any]]) -> None:
        with open(self._path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.seek(max(file.tell() - 1, 0))
            mend = "\n" * (file.read(1) not in (b"", b"\n"))  # a crash may have cut the last line short
            lines = (mend + "".join(json.dumps(event) + "\n" for event in events)).encode()
            if file.write(lines) != len(lines):
                raise OSError("the disk is full")
            os.fsync(file.fileno())


class RabbitBroker:
    def __init__(self, address: str) -> None:
        self._pika, self._channel = needed("pika", "rabbitmq"), None
        logging.getLogger("pika").setLevel(logging.CRITICAL)  # the relay tells of an outage, once
        try:
            self._parameters = self._pika.URLParameters(address)
        except (TypeError, ValueError):
            raise Error("the broker's address cannot be read", fix="write amqp://USER:PASSWORD@HOST:PORT") from None

    def publish(self, events: Sequence[Mapping[str, Any]]) -> None:
        if self._channel:
            with suppress(self._pika.exceptions.AMQPError):  # the broker drops a connection that has been idle
                return self._send(self._channel, events)
        self._channel, channel = None, self._pika.BlockingConnection(self._parameters).channel()
        channel.exchange_declare(EXCHANGE, "fanout", durable=True)
        channel.queue_declare(QUEUE, durable=True)
        channel.queue_bind(QUEUE, EXCHANGE)
        channel.tx_select()
        self._send(channel, events)
        self._channel = channel
        return None

    def _send(self, channel: Any, events: Sequence[Mapping[str, Any]]) -> None:
        for event in events:
            lasting = self._pika.BasicProperties("application/json", delivery_mode=2, message_id=str(event["number"]))
            channel.basic_publish(EXCHANGE, "", json.dumps(event), lasting)
        channel.tx_commit()


def open_broker(where: str) -> tuple[str, Broker]:
    """A file, or an amqp:// address. The name, under which a store notes what was sent, has no password in it."""
    if where.startswith(("amqp://", "amqps://")):
        broker, parts = RabbitBroker(where), urlsplit(where)
        return f"amqp://{parts.netloc.rpartition('@')[2]}{parts.path}", broker
    if "://" in where:
        fix = "give a .jsonl file, amqp://HOST or a .py file"
        raise Error(f"there is no kind of broker called {clipped(where.partition(':')[0], 40)}", fix=fix)
    if (path := Path(where).absolute()).suffix != ".jsonl" or not path.parent.is_dir():
        raise Error(f"cannot write events to {where}", fix="give a file that ends in .jsonl, in a folder that is there")
    return str(path), FileBroker(path)


class Relay(Thread):
    """Sends whatever the store has that the broker of this name has not been sent, until it is stopped."""

    def __init__(self, store: Store, name: str, broker: Broker) -> None:
        super().__init__(name=name, daemon=True)
        self._store, self._broker, self._stopped = store, broker, Event()

    def send(self) -> int:
        """One batch. It is marked only after it has gone out, so a crash in between sends it again."""
        if rows := self._store.since(self._store.sent(self.name), _BATCH):
            self._broker.publish([{"number": n, "conversation": name, **json.loads(entry)} for n, name, entry in rows])
            self._store.mark_sent(self.name, rows[-1][0])
        return len(rows)

    def run(self) -> None:
        log, pause, failures = logging.getLogger("isu"), 0.0, 0
        while not self._stopped.wait(pause):
            try:
                pause = _PAUSE * (self.send() < _BATCH)
            except Exception as error:
                if not failures:
                    log.error("the events for %s wait: %s", self.name, clipped(cause_of(error)))
                pause = min(_PAUSE * (failures := failures + 1), _LONGEST_PAUSE)
            else:
                if failures:
                    log.warning("the events for %s go out again", self.name)
                failures = 0

    def stop(self) -> None:
        self._stopped.set()
