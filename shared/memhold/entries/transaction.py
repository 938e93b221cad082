"""Changing entries: one transaction with their history, their pending marker and the purge of what they replace."""

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.entries import history
from memhold.entries.pending import Touched, put_marker
from memhold.entries.records import StoredEntry, entry_key, to_entry
from memhold.entries.repair import note_move
from memhold.jobs.purge import DropRows
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.blobs import BlobBatch, blob_range
from memhold.scopes.repository import ScopeRepository
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table.base import Delete, Put, Row, Write

# Larger contents go into a blob. Listing bills whole rows, but a blob takes two more round trips to write.
MAX_INLINE_BYTES = 2048


class EntryChanges:
    """Collects one transaction. `found` is always the row that was read at that path, expired or not, or None.

    An entry takes one of the transaction's 100 writes, and a second if it replaces a version. The rest takes three.
    """

    def __init__(self, backend: Backend, space: Space, retention: Retention) -> None:
        self._jobs = backend.service(JobQueue)
        self._space = space
        self._retention = retention
        self._now = backend.clock()
        self._blobs = BlobBatch(backend, space)
        self._writes: list[Write] = []
        self._touched: list[Touched] = []
        self._dropped: list[tuple[str, str]] = []

    def put(self, entry: StoredEntry, found: StoredEntry | None) -> None:
        """Write an entry whose `contents` are set. With `found`'s id, it is the next version of that one."""
        body = (entry.contents or "").encode()
        self._put(replace(entry, blob=self._blobs.add(entry.id, body) if len(body) > MAX_INLINE_BYTES else None), found)
        if found is None:
            return
        if found.id != entry.id:
            self._dropped += leftovers(self._space, found)
        elif self._retention.history_days:
            self._writes.append(history.put_version(self._space, found, self._retention, self._now))
        elif found.blob:
            self._dropped.append(blob_range(self._space, found.blob.name))

    def delete(self, found: StoredEntry) -> None:
        self._remove(found)
        self._dropped += leftovers(self._space, found)

    def move(self, entry: StoredEntry, new_path: str, found: StoredEntry | None) -> None:
        self._remove(entry)
        self._put(replace(entry, path=new_path), found)
        self._writes.append(note_move(self._space, entry.id, self._now))
        if found:
            self._dropped += leftovers(self._space, found)

    def drop_history(self, found: StoredEntry) -> None:
        self._put(replace(found, oldest_version=found.version), found)
        self._queue(history.DropVersions(self._space, found.id, found.version))

    def commit(self, *more: Write) -> None:
        """Raise `Conflict` if any of the paths has changed since it was read."""
        if self._dropped:
            self._queue(DropRows(tuple(self._dropped)))
        self._blobs.commit([*self._writes, put_marker(self._space, self._touched, self._now), *more])

    def _put(self, entry: StoredEntry, found: StoredEntry | None) -> None:
        # Never in the past: DynamoDB ignores a TTL that is more than five years old.
        ttl = None if entry.expires_at is None else max(entry.expires_at, self._now) // 1000 + 1
        row = Row(entry_key(self._space, entry.path), entry.encode(), ttl=ttl)
        replaced = found.stamp if found else None
        self._writes.append(Put(row, replaced))
        self._touched.append(Touched(entry.path, row.stamp, replaced))

    def _remove(self, found: StoredEntry) -> None:
        self._writes.append(Delete(entry_key(self._space, found.path), found.stamp))
        self._touched.append(Touched(found.path, None, found.stamp))

    def _queue(self, job: Job) -> None:
        self._writes.append(self._jobs.put(job))


def leftovers(space: Space, entry: StoredEntry) -> list[tuple[str, str]]:
    """Return the ranges that must go when the entry does."""
    if entry.version == 1 and entry.blob is None:
        return []
    return [history.history_range(space, entry.id), blob_range(space, entry.id)]


def tidy_expired_entry(backend: Backend, row: Row) -> None:
    """Do the rest of a delete, for an entry that its TTL removed."""
    space, entry = Space.from_id(row.key.partition), to_entry(row)
    # The marker holds the path, so it must not land in a space that has been purged.
    if not backend.service(ScopeRepository).is_live(space):
        return
    writes: list[Write] = [put_marker(space, [Touched(entry.path, None, entry.stamp)], backend.clock())]
    if ranges := leftovers(space, entry):
        writes.append(backend.service(JobQueue).put(DropRows(tuple(ranges))))
    backend.table.transact(writes)
