"""Conversations in SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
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
_ENTRIES = sql.Table(
    "isu_entries",
    _SCHEMA,
    sql.Column("number", sql.BigInteger().with_variant(sql.Integer, "sqlite"), primary_key=True),
    sql.Column("conversation", sql.Text, nullable=False),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("message", sql.Text),
    sql.Column("entry", sql.Text, nullable=False),
    sql.UniqueConstraint("conversation", "position"),
    sql.Index("isu_messages", "conversation", "message", "position", sqlite_where=sql.text("message IS NOT NULL")),
    sqlite_autoincrement=True,  # or a deleted number would be given again, and a broker would miss that entry
)
sql.Table(
    "isu_brokers",
    _SCHEMA,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("sent", sql.BigInteger, nullable=False),
)
_OWN = "FROM isu_entries WHERE conversation = :c"
_ADD = sql.text(
    "INSERT INTO isu_entries (conversation, position, message, entry) SELECT :c, :p, :m, :e"
    f" WHERE :p = (SELECT coalesce(max(position), -1) + 1 {_OWN})"
)
_LAST, _LAST_FOR = (
    sql.text(f"SELECT entry {_OWN} {also} ORDER BY position DESC LIMIT 1") for also in ("", "AND message = :m")
)
_LOG, _DELETE = sql.text(f"SELECT entry {_OWN} AND position >= :p ORDER BY position"), sql.text(f"DELETE {_OWN}")
_ALL = sql.text("SELECT conversation FROM isu_entries WHERE position = 0")
_SINCE = sql.text("SELECT number, conversation, entry FROM isu_entries WHERE number > :n ORDER BY number LIMIT :most")
_SENT = sql.text("SELECT sent FROM isu_brokers WHERE name = :b")
_MARK = sql.text("INSERT INTO isu_brokers VALUES (:b, :n) ON CONFLICT (name) DO UPDATE SET sent = excluded.sent")
# Writers take turns, as in SQLite, so that the numbers are committed in order.
# One that freezes in its turn is cut off.
_TURN = (
    "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '5s';"
    " SELECT pg_advisory_xact_lock(6910837)"
)
_SECONDS = 10


class SqlStore:
    def __init__(self, where: str, must_exist: bool = False) -> None:
        self._is_file, self._lock, self._has_remains = "://" not in where, Lock(), False
        if must_exist and self._is_file and not Path(where).is_file():
            raise Error(f"there is no store {where}", fix="name the server's with --store")
        self._engine = _sqlite(Path(where)) if self._is_file else _postgres(where)
        try:
            self._link = self._engine.connect()
            if must_exist:
                if not sql.inspect(self._link).has_table(_ENTRIES.name):
                    raise Error("this database holds no conversations", fix="name the server's with --store")
            elif self._is_file:
                # Servers that start together must not both make the tables.
                self._link.exec_driver_sql("PRAGMA journal_mode = WAL").close()
                self._link.exec_driver_sql("BEGIN IMMEDIATE")
                _SCHEMA.create_all(self._link)
                self._link.exec_driver_sql("COMMIT")
            else:
                self._link.exec_driver_sql(_TURN)
                _SCHEMA.create_all(self._link)
            if self._is_file:  # its statements take less time than SQLAlchemy would spend on each
                self._cursor: Any = self._link.connection.cursor()
            else:
                self._link.commit()
                self._link.close()
        except sql.exc.SQLAlchemyError as error:
            raise _failure(error) from None

    def _run(self, statement: "sql.TextClause", writes: bool = False, **values: object) -> Any:
        """The rows; or, if it `writes`, how many it changed."""
        try:
            if self._is_file:
                with self._lock:
                    cursor = self._cursor.execute(statement.text, values)
                    return cursor.rowcount if writes else cursor.fetchall()
            with self._engine.begin() as link:
                if writes:
                    link.exec_driver_sql(_TURN)
                result = link.execute(statement, values)
                return result.rowcount if writes else result.all()
        except (sql.exc.SQLAlchemyError, sqlite3.Error) as error:
            raise _failure(error) from None

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        self._erase(0)
        return bool(self._run(_ADD, True, c=conversation, p=position, m=message, e=entry))

    def last(self, conversation: str, message: str | None = None) -> str | None:
        rows = self._run(_LAST if message is None else _LAST_FOR, c=conversation, m=message)
        return str(rows[0][0]) if rows else None

    def log(self, conversation: str, start: int = 0) -> Sequence[str]:
        return [entry for (entry,) in self._run(_LOG, c=conversation, p=start)]

    def conversations(self) -> Sequence[str]:
        return [name for (name,) in self._run(_ALL)]

    def delete(self, conversation: str) -> None:
        self._run(_DELETE, True, c=conversation)
        self._has_remains = self._is_file
        self._erase(200)

    def _erase(self, milliseconds: int) -> None:
        """Empties the write-ahead log of the deleted words. A reader prevents that, so each write tries again."""
        if self._has_remains:
            with self._lock, suppress(sqlite3.Error):
                self._cursor.execute(f"PRAGMA busy_timeout = {milliseconds}")
                try:
                    self._has_remains = self._cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
                finally:
                    self._cursor.execute(f"PRAGMA busy_timeout = {1000 * _SECONDS}")

    def since(self, number: int, most: int) -> Sequence[tuple[int, str, str]]:
        return [*map(tuple, self._run(_SINCE, n=number, most=most))]

    def sent(self, broker: str) -> int:
        return next((int(number) for (number,) in self._run(_SENT, b=broker)), 0)

    def mark_sent(self, broker: str, number: int) -> None:
        self._run(_MARK, True, b=broker, n=number)


def _failure(error: Exception) -> StoreError:
    return StoreError(f"the store failed: {clipped(getattr(error, 'orig', error))}")


def _sqlite(path: Path) -> "sql.Engine":
    try:
        if not path.exists():  # to close a file would drop this process's locks on it
            path.touch(0o600)
    except OSError as error:
        raise Error(f"cannot make the store {path}: {error.strerror}") from None
    url = sql.URL.create("sqlite", database=str(path.absolute()))
    engine = sql.create_engine(url, connect_args={"timeout": _SECONDS}, isolation_level="AUTOCOMMIT")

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
    return sql.create_engine(
        url, pool_pre_ping=True, connect_args={"connect_timeout": _SECONDS, "tcp_user_timeout": 1000 * _SECONDS}
    )
