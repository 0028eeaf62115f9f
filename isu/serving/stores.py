"""Where conversations are kept. To a store, a conversation is a list of texts that only grows."""

from collections.abc import Sequence
from itertools import islice
from threading import Lock
from typing import Any, Protocol, cast

from isu.errors import Error, clipped

DEFAULT = "conversations.db"


class StoreError(Error):
    """A store did not answer. It must never pass for one that has no such conversation."""


class Store(Protocol):
    """Its methods are called from many threads."""

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        """If the conversation has exactly `position` entries, add this one for good. Tells whether it did."""

    def last(self, conversation: str, message: str | None = None) -> str | None:
        """The latest entry, or the latest that was added for this message."""

    def log(self, conversation: str, start: int = 0) -> Sequence[str]:
        """The entries from this position on."""

    def conversations(self) -> Sequence[str]:
        """In any order."""

    def delete(self, conversation: str) -> None: ...

    def since(self, number: int, most: int) -> Sequence[tuple[int, str, str]]:
        """The first entries of all conversations with a higher number, each as its number, conversation and text.

        Numbers are above 0, rise in the order in which entries can be read, and are never given twice.
        """

    def sent(self, broker: str) -> int:
        """The number that was last marked for this broker, or 0."""

    def mark_sent(self, broker: str, number: int) -> None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._kept, self._lock = dict[str, tuple[list[str], dict[str | None, str]]](), Lock()
        self._order, self._sent = list[tuple[int, str, str] | None](), dict[str, int]()

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        with self._lock:
            entries, latest = kept = self._kept.get(conversation, ([], {}))
            if len(entries) != position:
                return False
            entries.append(entry)
            latest[None] = latest[message] = entry
            self._kept[conversation] = kept
            self._order.append((len(self._order) + 1, conversation, entry))
            return True

    def last(self, conversation: str, message: str | None = None) -> str | None:
        with self._lock:
            return kept[1].get(message) if (kept := self._kept.get(conversation)) else None

    def log(self, conversation: str, start: int = 0) -> Sequence[str]:
        return kept[0][start:] if (kept := self._kept.get(conversation)) else []

    def conversations(self) -> Sequence[str]:
        return [*self._kept]

    def delete(self, conversation: str) -> None:
        with self._lock:
            self._kept.pop(conversation, None)
            self._order = [one if one and one[1] != conversation else None for one in self._order]

    def since(self, number: int, most: int) -> Sequence[tuple[int, str, str]]:
        return [*islice(filter(None, self._order[number:]), most)]

    def sent(self, broker: str) -> int:
        return self._sent.get(broker, 0)

    def mark_sent(self, broker: str, number: int) -> None:
        self._sent[broker] = number


class _Guarded:
    def __init__(self, store: object) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Any:
        def call(*args: object) -> Any:
            try:
                return getattr(self._store, name)(*args)
            except Exception as error:
                raise StoreError(f"the store failed: {clipped(repr(error))}") from None

        return call


def guarded(store: object) -> Store:
    """A user's store, whose every failure is a `StoreError`."""
    return cast(Store, _Guarded(store))


def open_store(where: str = DEFAULT, must_exist: bool = False) -> Store:
    """`where` is an SQLite file, a postgresql:// or redis:// address, or `memory`."""
    if where == "memory":
        return MemoryStore()
    if where.startswith(("redis://", "rediss://")):
        from isu.serving.redis_store import RedisStore

        return RedisStore(where)
    from isu.serving.sql_store import SqlStore

    return SqlStore(where, must_exist)
