"""Where conversations are kept. To a store, a conversation is a list of texts that only grows."""

from collections.abc import Sequence
from threading import Lock
from typing import Protocol

from isu.errors import Error

DEFAULT = "conversations.db"


class StoreError(Error):
    """A store did not answer. It must never pass for one that has no such conversation."""


class Store(Protocol):
    """Its methods are called from many threads."""

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        """If the conversation has exactly `position` entries, add this one for good. Tells whether it did."""

    def last(self, conversation: str, message: str | None = None) -> str | None:
        """The latest entry, or the latest that was added for this message."""

    def log(self, conversation: str) -> Sequence[str]: ...

    def conversations(self) -> Sequence[str]:
        """In any order."""

    def delete(self, conversation: str) -> None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._kept, self._lock = dict[str, tuple[list[str], dict[str | None, str]]](), Lock()

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        with self._lock:
            entries, latest = kept = self._kept.get(conversation, ([], {}))
            if len(entries) != position:
                return False
            entries.append(entry)
            latest[None] = latest[message] = entry
            self._kept[conversation] = kept
            return True

    def last(self, conversation: str, message: str | None = None) -> str | None:
        with self._lock:
            return kept[1].get(message) if (kept := self._kept.get(conversation)) else None

    def log(self, conversation: str) -> Sequence[str]:
        return [*kept[0]] if (kept := self._kept.get(conversation)) else []

    def conversations(self) -> Sequence[str]:
        return [*self._kept]

    def delete(self, conversation: str) -> None:
        with self._lock:
            self._kept.pop(conversation, None)


def open_store(where: str = DEFAULT, must_exist: bool = False) -> Store:
    """`where` is an SQLite file, a postgresql:// or redis:// address, or `memory`."""
    if where == "memory":
        return MemoryStore()
    if where.startswith(("redis://", "rediss://")):
        from isu.serving.redis_store import RedisStore

        return RedisStore(where)
    from isu.serving.sql_store import SqlStore

    return SqlStore(where, must_exist)
