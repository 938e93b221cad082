"""The scope registry. A scope registers before its first write, so that a purge can find everything."""

from collections.abc import Iterator

import msgspec

from memhold.storage.backend import Backend
from memhold.storage.jobs.queue import Job
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Delete, Put, Row, new_id
from memhold.storage.table.retry import retry_conflicts
from memhold.storage.table.shards import sharded_rows
from memhold.tenancy.access import ScopeAccess, StoreAccess
from memhold.tenancy.keys import scope_key, scope_list
from memhold.tenancy.sealing import erase_labels
from memhold.wire.paging import PageOf, PageTokens, page_size

_PAGE = 1000


class _Registration(msgspec.Struct):
    generation: str


class PurgeSpace(Job, frozen=True, tag="purge-space"):
    repeats = names_erased = True
    space: Space


def to_space(store_id: str, row: Row) -> Space:
    return Space(store_id, row.key.sort, codec.decode(row.data, _Registration).generation)


class Scopes:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._jobs = backend.jobs
        self._leases = backend.leases

    def find(self, store_id: str, scope: str) -> Space | None:
        row = self._table.get(scope_key(store_id, scope))
        return to_space(store_id, row) if row else None

    def is_live(self, space: Space) -> bool:
        return self.find(space.store_id, space.scope) == space.whole

    def shared(self, access: ScopeAccess, scope: str) -> Space | None:
        """Return the space of one of the store's shared scopes. Only its entries are for the caller to see."""
        key = scope_key(access.store.id, scope)
        row = self._leases.read([key]).get(key) if scope in access.store.shared_scopes else None
        return to_space(access.store.id, row) if row else None

    def space_to_write(self, access: ScopeAccess) -> Space:
        """Return the scope's space, registering the scope if this is its first write."""
        store_id, scope = access.store.id, access.scope

        def attempt() -> Space:
            if space := self.find(store_id, scope):
                return space
            row = Row(scope_key(store_id, scope), codec.encode(_Registration(new_id())))
            self._table.transact([Put(row, ABSENT)])
            return to_space(store_id, row)

        return access.space or retry_conflicts(attempt)

    def spaces(self, store_id: str, *, prefix: str = "", after: str | None = None, batch: int = 100) -> Iterator[Space]:
        rows = sharded_rows(self._table, scope_list(store_id), prefix=prefix, after=after, batch=batch)
        return (to_space(store_id, row) for row in rows)

    def page(self, access: StoreAccess, prefix: str, size: int | None, token: str | None) -> PageOf[Space]:
        tokens, size = PageTokens("scopes", access.store.id, prefix), page_size(size, default=_PAGE, cap=_PAGE)
        after = tokens.cursor(token, prefix=prefix)
        if bound := access.identity.confine_scope():
            found = bound.startswith(prefix) and self.find(access.store.id, bound)
            return PageOf([found] if found else [])
        # Each of the registry's shards holds a part of the page, so none needs to be read for a whole one.
        spaces = self.spaces(access.store.id, prefix=prefix, after=after, batch=size // 4 + 10)
        return tokens.page(spaces, size, lambda space: space.scope)

    def erase(self, access: ScopeAccess) -> bool:
        """Return whether the scope existed, once no server can take it for alive."""
        existed = self.end(access.store.id, access.scope)
        self._leases.wait_out()
        return existed

    def end(self, store_id: str, scope: str) -> bool:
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
