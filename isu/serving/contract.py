"""What every store must do. A store's author calls `check_store` in a test."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from secrets import token_hex

from isu.errors import Error
from isu.serving.stores import Store

_RACERS, _ROUNDS = 8, 20


def check_store(store: Store) -> None:
    """Raises at the first promise that is broken. It uses conversations of its own, and deletes them."""

    def require(holds: object, promise: str) -> None:
        if not holds:
            raise Error(f"{type(store).__name__} breaks the contract: {promise}")

    name = f"ä' \"%_*:{token_hex(8)}"
    twin = name.upper()
    require(store.last(name) is None and not store.log(name), "an unknown conversation is empty")
    require(not store.append(name, 1, None, "x") and name not in store.conversations(), "a log starts at 0")
    for position, message in enumerate((None, "m", "m", "M", None)):
        require(store.append(name, position, message, f"é{position}"), "an entry at the end is taken")
    require(not any(store.append(name, n, "late", "x") for n in (0, 4, 6)), "an entry elsewhere is refused")
    require([*store.log(name)] == [f"é{n}" for n in range(5)], "the log has what was taken, in order")
    require([*store.log(name, 3)] == ["é3", "é4"] and not store.log(name, 5), "a log can be read from a position on")
    latest = [store.last(name, message) for message in (None, "m", "M", "late")]
    require(latest == ["é4", "é2", "é3", None], "last gives the latest entry, of all or of one message")
    require(store.last(twin) is None and store.last(twin, "m") is None, "conversations are apart")
    with ThreadPoolExecutor(_RACERS) as pool:
        for position in range(_ROUNDS):
            tries = [pool.submit(store.append, twin, position, None, str(racer)) for racer in range(_RACERS)]
            winners = [str(racer) for racer, one in enumerate(tries) if one.result()]
            require(winners == [store.last(twin)], "of writers at one position, exactly one wins")
    require({name, twin} <= {*store.conversations()}, "every conversation is listed")
    own = [row for row in _everything(store) if row[1] in (name, twin)]
    require([row[2] for row in own] == [*store.log(name), *store.log(twin)], "since gives all entries, in order")
    require([*store.since(own[0][0] - 1, 1)] == own[:1], "since gives no more than is asked")
    require(store.sent(name) == 0, "nothing has been sent to a new broker")
    for number in (own[0][0], own[1][0]):
        store.mark_sent("the contract", number)
        require(store.sent("the contract") == number, "sent gives what was marked")
    store.delete(name)
    require(all(row[1] != name for row in _everything(store)), "a deleted conversation goes to no broker")
    require(not (store.log(name) or store.last(name, "m") or name in store.conversations()), "delete leaves nothing")
    require(not store.append(name, 5, None, "x"), "a deleted conversation does not go on")
    require(len(store.log(twin)) == _ROUNDS, "delete spares the others")
    store.delete(twin)
    store.append(name, 0, None, "{}")
    require(name in [row[1] for row in _everything(store, own[-1][0])], "a number is never given twice")
    store.delete(name)


def _everything(store: Store, number: int = 0) -> Iterator[tuple[int, str, str]]:
    while (rows := store.since(number, 1000)) and rows[-1][0] > number:
        yield from rows
        number = rows[-1][0]
