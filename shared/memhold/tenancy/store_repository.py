"""Store records. Everything in a store is keyed by its id, so a new store of the same name starts empty."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from memhold.settings import SETTLE_SECONDS
from memhold.storage.backend import Backend
from memhold.storage.jobs.queue import Job
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Delete, Put, Row, TableError, Write
from memhold.storage.table.shards import sharded_rows
from memhold.tenancy.keys import STORE_LIST, deleting_key, store_key
from memhold.tenancy.retention import Retention

# For a note whose delete was cut off before it could remove it.
_NOTE_SECONDS = 3600


class StoredStore(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    full_name: str
    description: str = ""
    owner: str
    created_at: int
    updated_at: int
    retention: Retention = Retention()
    shared_scopes: tuple[str, ...] = ()
    # The row's, once it has been read.
    stamp: str = ""


class PurgeStore(Job, frozen=True, tag="purge-store"):
    repeats = True
    store_id: str


class ApplyRetention(Job, frozen=True, tag="apply-retention"):
    """Visit each scope of a store whose retention has changed."""

    store_name: str
    store_id: str
    after_scope: str | None = None
    # Whether `search_conversations` has changed.
    resets_messages: bool = False


def to_store(row: Row) -> StoredStore:
    return replace(codec.decode(row.data, StoredStore), stamp=row.stamp)


class StoreRepository:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._jobs = backend.jobs
        self._leases = backend.leases
        self._lease_seconds = backend.settings.lease_seconds
        self._clock = backend.clock

    def find(self, full_name: str) -> StoredStore | None:
        row = self._table.get(store_key(full_name))
        return to_store(row) if row else None

    def owning(self, space: Space, full_name: str) -> StoredStore | None:
        """Return the store of that name, unless the space belongs to an earlier one."""
        store = self.find(full_name)
        return store if store and store.id == space.store_id else None

    def walk(self, *, prefix: str = "", after: str | None = None, batch: int = 100) -> Iterator[StoredStore]:
        """Walk the stores in the order of their full names."""
        return map(to_store, sharded_rows(self._table, STORE_LIST, prefix=prefix, after=after, batch=batch))

    def create(self, store: StoredStore) -> None:
        # A server that still holds a lease on a deleted store of this name would send the new one's writes there.
        key = deleting_key(store.full_name)
        if note := self._table.get(key):
            self._leases.wait_out()
        self._table.transact([Put(_row(store), ABSENT), Delete(key, note.stamp if note else ABSENT)])

    def update(self, store: StoredStore, found: StoredStore) -> None:
        writes: list[Write] = [Put(_row(store), found.stamp)]
        if store.retention != found.retention:
            # After the leases, and again for the writes that were then in flight under the old settings.
            resets = store.retention.search_conversations != found.retention.search_conversations
            job = ApplyRetention(store.full_name, store.id, resets_messages=resets)
            writes += [self._jobs.put(job, delay_seconds=delay) for delay in (2 * self._lease_seconds, SETTLE_SECONDS)]
        self._table.transact(writes)

    def delete(self, found: StoredStore) -> Row:
        """Return the note that makes a create of the same name wait."""
        note = Row(deleting_key(found.full_name), codec.encode(None), ttl=self._clock() // 1000 + _NOTE_SECONDS)
        purge = self._jobs.put(PurgeStore(found.id))
        self._table.transact([Delete(store_key(found.full_name), found.stamp, erases=True), purge, Put(note)])
        return note

    def free_name(self, note: Row) -> None:
        """Call once the leases have run out."""
        # The store is gone either way, and a note that stays costs the next create only a wait.
        with suppress(TableError):
            self._table.transact([Delete(note.key, note.stamp)])


def _row(store: StoredStore) -> Row:
    return Row(store_key(store.full_name), codec.encode(replace(store, stamp="")))
