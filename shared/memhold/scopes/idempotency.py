"""`Idempotency-Key`: a receipt, committed with the write, that a repeat of the request finds."""

import hashlib
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from memhold.backend import Backend
from memhold.errors import InvalidParameter, MemholdError
from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import ABSENT, Conflict, Key, Put, Row
from memhold.table.retry import retry_conflicts

T = TypeVar("T")
R = TypeVar("R")

_LIFETIME_SECONDS = 24 * 3600


class _Stored(msgspec.Struct):
    request_digest: bytes
    outcome: msgspec.Raw


class Receipt(Generic[T]):
    """The outcome holds ids and numbers only, so that deleting the text leaves no copy here."""

    def __init__(
        self, space: Space, principal: str, target: object, key: str, request: object, outcome: type[T]
    ) -> None:
        self.key = Key(space.partition(Section.REQUESTS), digest_of([principal, target, key]).hex())
        self._request_digest = digest_of(request)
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


def retry_unless_done(
    backend: Backend, receipt: Receipt[T] | None, attempt: Callable[[], R], replay: Callable[[T], R]
) -> R:
    """Run a write that commits the receipt. Most requests are no repeats, so it is read only when an attempt fails."""

    def guarded() -> R:
        try:
            return attempt()
        except (Conflict, MemholdError):
            earlier = receipt.earlier_outcome(backend.table.get(receipt.key), backend.clock()) if receipt else None
            if earlier is None:
                raise
        return replay(earlier)

    return retry_conflicts(guarded)


def digest_of(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=16).digest()
