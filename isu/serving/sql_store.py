"""Conversations in SQLite or PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from isu.errors import Error, clipped, needed
from isu.serving.stores import StoreError

if TYPE_CHECKING:
    import sqlalchemy as sql
else:
    sql = needed("sqlalchemy", "serve")

_SCHEMA = sql.MetaData()
# A writer first takes the conversation's row, so that appending and deleting exclude each other.
_HEADS = sql.Table(
    "isu_conversations",
    _SCHEMA,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("length", sql.Integer, nullable=False),
)
_ENTRIES = sql.Table(
    "isu_entries",
    _SCHEMA,
    sql.Column("conversation", sql.Text, primary_key=True),
    sql.Column("position", sql.Integer, primary_key=True),
    sql.Column("message", sql.Text),
    sql.Column("entry", sql.Text, nullable=False),
    sql.Index("isu_messages", "conversation", "message", "position"),
)
_CLAIM_FIRST = sql.text("INSERT INTO isu_conversations VALUES (:c, 1) ON CONFLICT DO NOTHING")
_CLAIM = sql.text("UPDATE isu_conversations SET length = length + 1 WHERE id = :c AND length = :p")
_ADD = sql.text("INSERT INTO isu_entries VALUES (:c, :p, :m, :e)")
_OWN = "SELECT entry FROM isu_entries WHERE conversation = :c"
_LAST, _LAST_FOR = (sql.text(f"{_OWN} {also} ORDER BY position DESC LIMIT 1") for also in ("", "AND message = :m"))
_LOG = sql.text(f"{_OWN} ORDER BY position")
_SECONDS = 10


class SqlStore:
    def __init__(self, where: str, must_exist: bool = False) -> None:
        self._is_file = "://" not in where
        if must_exist and self._is_file and not Path(where).is_file():
            raise Error(f"there is no store {where}", fix="name the server's with --store")
        # SQLite's own way to wait for a writer is to sleep and try again.
        self._writing: AbstractContextManager[Any] = Lock() if self._is_file else nullcontext()
        self._engine = _sqlite(Path(where)) if self._is_file else _postgres(where)
        with self._transaction() as link:
            if must_exist:
                if not sql.inspect(link).has_table(_HEADS.name):
                    raise Error("this database holds no conversations", fix="name the server's with --store")
                return
            if self._is_file:
                link.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            # Servers that start together must not both make the tables.
            link.exec_driver_sql("BEGIN IMMEDIATE" if self._is_file else "SELECT pg_advisory_xact_lock(6910837)")
            _SCHEMA.create_all(link)

    @contextmanager
    def _transaction(self) -> Iterator["sql.Connection"]:
        try:
            with self._engine.begin() as link:
                yield link
        except sql.exc.SQLAlchemyError as error:
            raise StoreError(f"the store failed: {clipped(getattr(error, 'orig', error))}") from None

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        values = {"c": conversation, "p": position, "m": message, "e": entry}
        with self._writing, self._transaction() as link:
            if is_claimed := link.execute(_CLAIM if position else _CLAIM_FIRST, values).rowcount == 1:
                link.execute(_ADD, values)
        return is_claimed

    def last(self, conversation: str, message: str | None = None) -> str | None:
        with self._transaction() as link:
            entry: str | None = link.scalar(_LAST if message is None else _LAST_FOR, {"c": conversation, "m": message})
        return entry

    def log(self, conversation: str) -> Sequence[str]:
        with self._transaction() as link:
            return link.scalars(_LOG, {"c": conversation}).all()

    def conversations(self) -> Sequence[str]:
        with self._transaction() as link:
            return link.scalars(sql.select(_HEADS.c.id)).all()

    def delete(self, conversation: str) -> None:
        with self._writing:
            with self._transaction() as link:
                link.execute(_HEADS.delete().where(_HEADS.c.id == conversation))
                link.execute(_ENTRIES.delete().where(_ENTRIES.c.conversation == conversation))
            if self._is_file:  # or the write-ahead log would keep the words
                with self._transaction() as link:
                    link.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _sqlite(path: Path) -> "sql.Engine":
    try:
        if not path.exists():  # to close a file would drop this process's locks on it
            path.touch(0o600)
    except OSError as error:
        raise Error(f"cannot make the store {path}: {error.strerror}") from None
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(path.absolute())), connect_args={"timeout": _SECONDS}
    )

    @sql.event.listens_for(engine, "connect")
    def set_up(link: Any, _: object) -> None:
        link.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    return engine


def _postgres(address: str) -> "sql.Engine":
    fix = "give the path of an SQLite file, postgresql://USER@HOST/DATABASE, redis://HOST or memory"
    if not address.startswith(("postgresql://", "postgres://")):
        raise Error(f"there is no kind of store called {clipped(address.partition(':')[0], 40)}", fix=fix)
    needed("psycopg", "postgres")
    try:
        url = sql.make_url(address).set(drivername="postgresql+psycopg")
    except (ValueError, sql.exc.ArgumentError):
        raise Error("the store's address cannot be read", fix=fix) from None  # it may hold a password
    return sql.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": _SECONDS})
