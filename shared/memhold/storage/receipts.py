"""`Idempotency-Key`: a receipt, committed with the write, that a repeat of the request finds."""

import hashlib
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from memhold.errors import InvalidParameter
from memhold.storage.keys import receipt_key
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Put, Row, Table

R = TypeVar("R")

_LIFETIME_SECONDS = 24 * 3600


class RequestKey(NamedTuple):
    principal: str
    text: str


class Once(NamedTuple, Generic[R]):
    """Has a write applied at most once. Stored receipts hash `target` and `request`, so their form is fixed."""

    key: RequestKey
    target: object
    request: object
    # Makes the result again from what the first request left in `Commit.outcome`.
    replay: Callable[[Any], R]


class _Stored(msgspec.Struct):
    request_digest: bytes
    outcome: Any


class Receipt:
    def __init__(self, space: Space, once: Once[Any]) -> None:
        self._key = receipt_key(space, short_hash([once.key.principal, once.target, once.key.text]))
        self._request_digest = short_hash(once.request)
        self._expect: str | None = ABSENT

    def earlier_outcome(self, table: Table, now_ms: int) -> Any:
        """Return what the first request came to, or None if this is the first."""
        row = table.get(self._key)
        self._expect = row.stamp if row else ABSENT
        if row is None or (row.ttl or 0) * 1000 <= now_ms:
            return None
        stored = codec.decode(row.data, _Stored)
        if stored.request_digest != self._request_digest:
            raise InvalidParameter("Idempotency-Key", "was already used with another body")
        return stored.outcome

    def put(self, outcome: object, now_ms: int) -> Put:
        """Return the write for the transaction. It conflicts with a receipt that `earlier_outcome` has not seen."""
        data = codec.encode(_Stored(self._request_digest, outcome))
        return Put(Row(self._key, data, ttl=now_ms // 1000 + 1 + _LIFETIME_SECONDS), self._expect)


def short_hash(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=16).digest()
