"""Conversations in Redis: for each, a list of entries, and a hash from messages to positions."""

from collections.abc import Sequence
from typing import Any

from isu.errors import Error, clipped, needed
from isu.serving.stores import StoreError

redis = needed("redis", "redis")

_APPEND = """
if redis.call('LLEN', KEYS[1]) ~= tonumber(ARGV[2]) then return 0 end
redis.call('RPUSH', KEYS[1], ARGV[3])
if ARGV[4] then redis.call('HSET', KEYS[2], ARGV[4], ARGV[2]) end
redis.call('SADD', KEYS[3], ARGV[1])
redis.call('ZADD', KEYS[4], redis.call('INCR', KEYS[5]), ARGV[2] .. ' ' .. ARGV[1])
return 1
"""
_LAST_FOR = "local at = redis.call('HGET', KEYS[2], ARGV[2]) return at and redis.call('LINDEX', KEYS[1], at)"
_DELETE = """
for position = 0, redis.call('LLEN', KEYS[1]) - 1 do redis.call('ZREM', KEYS[4], position .. ' ' .. ARGV[1]) end
redis.call('DEL', KEYS[1], KEYS[2])
redis.call('SREM', KEYS[3], ARGV[1])
"""
_SINCE = """
local rows, found = {}, redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
for at = 1, #found, 2 do
  local position, conversation = found[at]:match('^(%d+) (.*)$')
  rows[#rows + 1] = {tonumber(found[at + 1]), conversation, redis.call('LINDEX', ARGV[3] .. conversation, position)}
end
return rows
"""
_ALL, _ORDER, _COUNTER, _BROKERS = "isu:conversations", "isu:order", "isu:counter", "isu:brokers"
_SECONDS = 10


class RedisStore:
    def __init__(self, address: str) -> None:
        # A write that was sent again would find its own entry, and take it for another server's.
        once = redis.retry.Retry(redis.backoff.NoBackoff(), 0)
        try:
            self._client = redis.from_url(address, decode_responses=True, socket_timeout=_SECONDS, retry=once)
        except ValueError:
            raise Error("the store's address cannot be read", fix="write redis://HOST:PORT") from None
        if not self._call("info", "persistence")["aof_enabled"]:
            fix = "start it with --appendonly yes --appendfsync always"
            raise Error("this Redis keeps no log on disk, so it would lose turns when it stops", fix=fix)

    def _call(self, command: str, *args: object) -> Any:
        try:
            return getattr(self._client, command)(*args)
        except redis.RedisError as error:
            raise StoreError(f"the store failed: {clipped(error)}") from None

    def _script(self, text: str, conversation: str, *args: object) -> Any:
        keys = _log(conversation), f"isu:messages:{conversation}", _ALL, _ORDER, _COUNTER
        return self._call("eval", text, len(keys), *keys, conversation, *args)

    def append(self, conversation: str, position: int, message: str | None, entry: str) -> bool:
        return bool(self._script(_APPEND, conversation, position, entry, *[message] * (message is not None)))

    def last(self, conversation: str, message: str | None = None) -> str | None:
        entry: str | None = (
            self._call("lindex", _log(conversation), -1)
            if message is None
            else self._script(_LAST_FOR, conversation, message)
        )
        return entry

    def log(self, conversation: str, start: int = 0) -> Sequence[str]:
        return [*self._call("lrange", _log(conversation), start, -1)]

    def conversations(self) -> Sequence[str]:
        return [*self._call("smembers", _ALL)]

    def delete(self, conversation: str) -> None:
        self._script(_DELETE, conversation)

    def since(self, number: int, most: int) -> Sequence[tuple[int, str, str]]:
        return [*map(tuple, self._call("eval", _SINCE, 1, _ORDER, number, most, _log("")))]

    def sent(self, broker: str) -> int:
        return int(self._call("hget", _BROKERS, broker) or 0)

    def mark_sent(self, broker: str, number: int) -> None:
        self._call("hset", _BROKERS, broker, number)


def _log(conversation: str) -> str:
    return f"isu:log:{conversation}"
