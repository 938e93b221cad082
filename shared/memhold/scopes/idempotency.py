"""`Idempotency-Key`: a receipt, committed with the write, that a repeat of the request finds."""

import hashlib
from typing import Generic, TypeVar

import msgspec

from memhold.errors import InvalidParameter
from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import ABSENT, Key, Put, Row

T = TypeVar("T")

_LIFETIME_SECONDS = 24 * 3600


class _Stored(msgspec.Struct):
    request_digest: bytes
    outcome: msgspec.Raw


class Receipt(Generic[T]):
    """The outcome holds ids and numbers only, so that deleting the text leaves no copy here."""

    def __init__(
        self, space: Space, principal: str, target: object, key: str, request: object, outcome: type[T]
    ) -> None:
        self.key = Key(space.partition(Section.REQUESTS), _digest([principal, target, key]).hex())
        self._request_digest = _digest(request)
        self._outcome = outcome
        self._expect: str | None = ABSENT

    def earlier_outcome(self, row: Row | None, now_ms: int) -> T | None:
        """Given the row at `key`, return what the first request came to, or None if this is the first."""
        self._expect = row.stamp if row else ABSENT
        if row is None or (row.ttl or 0) * 1000 <= now_ms:
            return None
        stored = codec.decode(row.data, _Stored)
        if stored.request_digest != self._request_digest:
            raise InvalidParameter("Idempotency-Key", "was already used with another body")
        return msgspec.msgpack.decode(stored.outcome, type=self._outcome)

    def put(self, outcome: T, now_ms: int) -> Put:
        """Return the write for the transaction. It conflicts with a receipt that `earlier_outcome` has not seen."""
        stored = _Stored(self._request_digest, msgspec.Raw(msgspec.msgpack.encode(outcome)))
        return Put(Row(self.key, codec.encode(stored), ttl=now_ms // 1000 + 1 + _LIFETIME_SECONDS), self._expect)


def _digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=16).digest()
