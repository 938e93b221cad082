"""The scope registry. A scope registers before its first write, so that a purge can find everything."""

from collections.abc import Iterator

import msgspec

from memhold.backend import Backend
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.sealing import erase_labels
from memhold.scopes.space import Space
from memhold.table import codec
from memhold.table.base import ABSENT, Delete, Key, Put, Row, new_id
from memhold.table.retry import retry_conflicts
from memhold.table.shards import sharded_key, sharded_rows


class _Registration(msgspec.Struct):
    generation: str


class PurgeSpace(Job, frozen=True, tag="purge-space"):
    repeats = names_erased = True
    space: Space


def scope_key(store_id: str, scope: str) -> Key:
    return sharded_key(_registry(store_id), scope)


def to_space(store_id: str, row: Row) -> Space:
    return Space(store_id, row.key.sort, codec.decode(row.data, _Registration).generation)


class ScopeRepository:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._jobs = backend.service(JobQueue)

    def find(self, store_id: str, scope: str) -> Space | None:
        row = self._table.get(scope_key(store_id, scope))
        return to_space(store_id, row) if row else None

    def is_live(self, space: Space) -> bool:
        return self.find(space.store_id, space.scope) == space

    def register(self, store_id: str, scope: str) -> Space:
        def attempt() -> Space:
            if space := self.find(store_id, scope):
                return space
            row = Row(scope_key(store_id, scope), codec.encode(_Registration(new_id())))
            self._table.transact([Put(row, ABSENT)])
            return to_space(store_id, row)

        return retry_conflicts(attempt)

    def spaces(self, store_id: str, *, prefix: str = "", after: str | None = None, batch: int = 100) -> Iterator[Space]:
        rows = sharded_rows(self._table, _registry(store_id), prefix=prefix, after=after, batch=batch)
        return (to_space(store_id, row) for row in rows)

    def erase(self, store_id: str, scope: str) -> bool:
        """Make the scope's rows unreachable and queue their purge. Return whether the scope existed."""

        erase_labels(self._table, store_id, scope)

        def attempt() -> bool:
            row = self._table.get(scope_key(store_id, scope))
            if row:
                self._table.transact(
                    [Delete(row.key, row.stamp, erases=True), self._jobs.put(PurgeSpace(to_space(store_id, row)))]
                )
            return row is not None

        return retry_conflicts(attempt)


def _registry(store_id: str) -> str:
    return f"scopes#{store_id}"
