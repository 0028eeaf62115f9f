import sqlite3

import pytest
from support import program

import isu
from isu.serving import MemoryStore, open_store
from isu.serving.contract import check_store


def test_a_shared_store_keeps_the_contract(shared_store):
    check_store(open_store(shared_store))


def test_the_contract_passes_memory_and_catches_a_store_that_takes_anything():
    class Careless(MemoryStore):
        def append(self, conversation, position, message, entry):
            return super().append(conversation, position and len(self.log(conversation)), message, entry)

    check_store(MemoryStore())
    with pytest.raises(isu.Error, match="Careless breaks the contract"):
        check_store(Careless())


def test_sqlite_is_private_and_keeps_no_trace_of_what_is_deleted(tmp_path):
    store = open_store(str(tmp_path / "kept.db"))
    store.append("ann", 0, None, "my secret")
    assert any(b"my secret" in path.read_bytes() for path in tmp_path.glob("*-wal"))
    store.delete("ann")
    assert all(b"my secret" not in path.read_bytes() and not path.stat().st_mode & 0o77 for path in tmp_path.iterdir())


def test_what_a_reader_has_kept_from_being_erased_goes_with_the_next_write(tmp_path):
    store, reader = open_store(str(path := tmp_path / "kept.db")), sqlite3.connect(path)
    store.append("ann", 0, None, "my secret")
    reader.executescript("BEGIN; SELECT * FROM isu_entries")
    store.delete("ann")
    assert any(b"my secret" in one.read_bytes() for one in tmp_path.iterdir())
    reader.rollback()
    store.append("bo", 0, None, "hello")
    assert not any(b"my secret" in one.read_bytes() for one in tmp_path.iterdir())


def test_a_redis_that_would_forget_is_refused(run, tmp_path):
    server = run(program("redis-server"), "--bind", "127.0.0.1", "--dir", tmp_path, "--port")
    with pytest.raises(isu.Error, match="would lose turns"):
        open_store(f"redis://127.0.0.1:{server.port}")


def test_what_is_no_store_is_refused_and_left_alone(write):
    with pytest.raises(isu.Error, match="no kind of store called mongodb"):
        open_store("mongodb://127.0.0.1")
    with pytest.raises(isu.Error, match="not a database"):
        open_store(str(path := write("notes.txt", "my notes\n" * 200)))
    assert path.read_text() == "my notes\n" * 200
