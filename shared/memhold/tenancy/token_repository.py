"""Stored tokens. A secret is kept only as its hash, and the token's id is the start of that hash."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Self

import msgspec
from msgspec.structs import replace

from memhold.deadlines import Deadline
from memhold.storage.backend import Backend
from memhold.storage.jobs.queue import Job
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Delete, Key, Put, Row, new_id
from memhold.storage.table.retry import retry_conflicts
from memhold.storage.table.shards import sharded_rows
from memhold.tenancy.keys import TOKEN_LIST, label_key, listed_token_key, principal_key, token_key, token_position
from memhold.tenancy.sealing import SealedScope


class StoredToken(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    digest: bytes
    principal: str
    # The token works while its principal's row holds this epoch, so one write revokes any number of tokens.
    epoch: str
    store_name: str | None = None
    store_id: str | None = None
    # Stored only by 0.1.0. Now the rows hold `sealed_scope`, and readers fill this in.
    scope: str | None = None
    sealed_scope: SealedScope | None = None
    read_only: bool = False
    comment: str = ""
    created_by: str = ""
    created_at: int = 0
    expires_at: int | None = None

    @property
    def id(self) -> str:
        return token_id(self.digest)

    @property
    def is_bound(self) -> bool:
        return self.store_id is not None or self.scope is not None or self.sealed_scope is not None or self.read_only

    @property
    def position(self) -> str:
        """Where it stands in a listing."""
        return token_position(self.principal, self.epoch, self.id)

    def opened(self, secret: str) -> Self:
        return replace(self, scope=self.sealed_scope.open(secret)) if self.sealed_scope else self

    def is_live(self, now_ms: int) -> bool:
        return self.expires_at is None or self.expires_at > now_ms


class DropTokens(Job, frozen=True, tag="drop-tokens"):
    repeats = True
    principal: str
    epoch: str


def digest_of(secret: str) -> bytes:
    # A plain hash is enough: a secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).digest()


def token_id(digest: bytes) -> str:
    return digest[:16].hex()


def to_token(row: Row) -> StoredToken:
    return codec.decode(row.data, StoredToken)


def to_epoch(row: Row | None) -> str | None:
    return codec.decode(row.data, str) if row else None


def listing_prefix(principal: str | None) -> str:
    return token_position(principal, "") if principal else ""


class TokenRepository:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._jobs = backend.jobs

    def find(self, token_id: str) -> StoredToken | None:
        """Return the token unless it has been revoked."""
        row = self._table.get(token_key(token_id))
        return next(self._unrevoked([to_token(row)] if row else []), None)

    def walk(self, principal: str | None, *, after: str | None, batch: int) -> Iterator[StoredToken]:
        rows = sharded_rows(self._table, TOKEN_LIST, prefix=listing_prefix(principal), after=after, batch=batch)
        while some := [to_token(row) for row in islice(rows, batch)]:
            labels = self._table.get_many(key for token in some if (key := _label_key(token)))
            for token in self._unrevoked(some):
                label = labels.get(key) if (key := _label_key(token)) else None
                yield replace(token, scope=codec.decode(label.data, str)) if label else token

    def current_epoch(self, principal: str) -> str:
        def attempt() -> str:
            if not (epoch := to_epoch(self._table.get(principal_key(principal)))):
                epoch = new_id()
                self._table.transact([Put(Row(principal_key(principal), codec.encode(epoch)), ABSENT)])
            return epoch

        return retry_conflicts(attempt)

    def add(self, token: StoredToken) -> None:
        ttl = None if token.expires_at is None else token.expires_at // 1000 + 1
        values = replace(token, scope=None), replace(token, scope=None), token.scope
        writes = [Put(Row(key, codec.encode(value), ttl=ttl)) for key, value in zip(_keys(token), values, strict=False)]
        retry_conflicts(lambda: self._table.transact(writes))

    def revoke(self, token: StoredToken) -> None:
        retry_conflicts(lambda: self._table.transact([Delete(key) for key in _keys(token)]))

    def revoke_all(self, principal: str) -> None:
        def attempt() -> None:
            row = self._table.get(principal_key(principal))
            if row and (epoch := to_epoch(row)):
                self._table.transact([Delete(row.key, row.stamp), self._jobs.put(DropTokens(principal, epoch))])

        retry_conflicts(attempt)

    def drop(self, job: DropTokens, deadline: Deadline) -> None:
        rows = sharded_rows(self._table, TOKEN_LIST, prefix=token_position(job.principal, job.epoch, ""), batch=100)
        while some := list(islice(rows, 500)):
            # The listed rows last: they are the only way to find the others.
            self._table.write_many(delete=[key for row in some for key in _keys(to_token(row)) if key != row.key])
            self._table.write_many(delete=[row.key for row in some])
            deadline.check()

    def _unrevoked(self, tokens: list[StoredToken]) -> Iterator[StoredToken]:
        rows = self._table.get_many({principal_key(token.principal) for token in tokens})
        return (token for token in tokens if to_epoch(rows.get(principal_key(token.principal))) == token.epoch)


def _keys(token: StoredToken) -> list[Key]:
    return [token_key(token.id), listed_token_key(token.position), *filter(None, [_label_key(token)])]


def _label_key(token: StoredToken) -> Key | None:
    return label_key(token.sealed_scope.digest, token.store_id, token.id) if token.sealed_scope else None
