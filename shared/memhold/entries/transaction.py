"""Changing entries: one transaction with their history, their pending marker and the purge of what they replace."""

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.entries import history, trash
from memhold.entries.departures import Slot, departure_key, departure_row
from memhold.entries.moves import Move, move_key, note_move
from memhold.entries.pending import Touched, put_marker
from memhold.entries.records import StoredEntry, entry_key, to_entry
from memhold.entries.repository import EntryRepository
from memhold.jobs.purge import DropRows
from memhold.jobs.queue import JobQueue
from memhold.scopes.blobs import BlobBatch, blob_range
from memhold.scopes.repository import ScopeRepository
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table.base import ABSENT, ANYTHING, Check, Delete, Put, Row, Write
from memhold.table.retry import retry_conflicts

# Larger contents go into a blob. Listing bills whole rows, but a blob takes two more round trips to write.
MAX_INLINE_BYTES = 2048


class EntryChanges:
    """Collects one transaction.

    A new entry takes two of the transaction's 100 writes, and a new version up to three. The rest takes up to five.
    """

    def __init__(self, backend: Backend, space: Space, retention: Retention) -> None:
        self._jobs = backend.service(JobQueue)
        self._space = space
        self._retention = retention
        self._now = backend.clock()
        self._blobs = BlobBatch(backend, space)
        self._writes: list[Write] = []
        self._touched: list[Touched] = []
        # Ranges of rows to drop: what belonged to entries that are gone for good, and bodies that edits have replaced.
        self._erased: list[tuple[str, str]] = []
        self._replaced: list[tuple[str, str]] = []

    def add(self, entry: StoredEntry, slot: Slot) -> StoredEntry:
        """Write a new entry, whose `contents` are set, at a path that has no live one. Return it with its version."""
        version = slot.version_for(entry)
        entry = self._with_blob(replace(entry, version=version, oldest_version=version))
        self._occupy(entry, slot)
        return entry

    def update(self, entry: StoredEntry, found: StoredEntry) -> None:
        """Write the next version of a loaded entry."""
        self._put(self._succeeding(entry, found), found)

    def move(self, entry: StoredEntry, new_path: str, slot: Slot) -> StoredEntry:
        self._vacate(entry, erases=False)
        return self._arrive(replace(entry, path=new_path), slot)

    def undelete(self, trashed: StoredEntry, slot: Slot) -> StoredEntry:
        self._writes.append(Delete(trash.trash_key(self._space, trashed), trashed.stamp))
        return self._arrive(replace(trashed, replaced_at=None, floor_seen=0), slot)

    def delete(self, found: StoredEntry, *, purge: bool) -> None:
        is_final = purge or not self._retention.trash_days
        self._vacate(found, erases=is_final)
        if is_final:
            self._erased += _leftovers(self._space, found)
        else:
            self._trash(replace(found, replaced_at=self._now))
            self._writes += [note_move(self._space, Move(found.id, None), self._now)] if found.moved else []

    def add_to_trash(self, entry: StoredEntry) -> None:
        """For an import. The entry has its `contents`, and its time of deletion in `replaced_at`."""
        self._trash(self._with_blob(replace(entry, oldest_version=entry.version)))

    def purge(self, trashed: StoredEntry) -> None:
        self._writes.append(Delete(trash.trash_key(self._space, trashed), trashed.stamp))
        self.tidy_after(trashed)

    def tidy_after(self, gone: StoredEntry) -> None:
        """Remove what belonged to an entry whose row is gone, from the index too."""
        self._erased += _leftovers(self._space, gone)
        if not any(touched.path == gone.path and touched.erases for touched in self._touched):
            self._touched.append(Touched(gone.path, None, None, erases=True))

    def drop_history(self, found: StoredEntry) -> None:
        self._put(replace(found, oldest_version=found.version, patched_bytes=0), found, erases=True)
        self._writes.append(self._jobs.put(history.DropVersions(self._space, found.id, found.version)))

    def commit(self, *more: Write) -> None:
        """Raise `Conflict` if any of the paths has changed since it was read."""
        drops = [DropRows(tuple(self._erased)), DropRows(tuple(self._replaced), erases=False)]
        writes = [*self._writes, *(self._jobs.put(drop) for drop in drops if drop.ranges), *more]
        if self._touched:
            writes.append(marker := put_marker(self._space, self._touched, self._now))
            marker.erases = any(touched.erases for touched in self._touched)
        self._blobs.commit(writes)

    def _with_blob(self, entry: StoredEntry) -> StoredEntry:
        body = (entry.contents or "").encode()
        return replace(entry, blob=self._blobs.add(entry.id, body) if len(body) > MAX_INLINE_BYTES else None)

    def _succeeding(self, entry: StoredEntry, found: StoredEntry) -> StoredEntry:
        """Put `found` into the history, and return the entry as it is to be stored."""
        version, patched_bytes = history.as_version(found, entry) if self._retention.history_days else (None, 0)
        if version:
            self._writes.append(history.put_version(self._space, version, self._retention.history, self._now))
        if found.blob and not (version and version.blob):
            self._replaced.append(blob_range(self._space, found.blob.name))
        return self._with_blob(replace(entry, moved=found.moved, patched_bytes=patched_bytes))

    def _arrive(self, entry: StoredEntry, slot: Slot) -> StoredEntry:
        """Put a loaded entry that has been elsewhere at its path."""
        entry = replace(entry, moved=True)
        if (version := slot.version_for(entry)) != entry.version:
            entry = self._succeeding(replace(entry, version=version), entry)
        self._occupy(entry, slot)
        self._writes.append(note_move(self._space, Move(entry.id, entry.path), self._now))
        return entry

    def _occupy(self, entry: StoredEntry, slot: Slot) -> None:
        if entry.expires_at is None:
            self._writes.append(Check(departure_key(self._space, entry.path), slot.departure_stamp))
        self._put(entry, slot.entry, erases=slot.entry is not None, departure_stamp=slot.departure_stamp)
        if slot.entry:
            self._erased += _leftovers(self._space, slot.entry)

    def _put(
        self,
        entry: StoredEntry,
        found: StoredEntry | None,
        *,
        erases: bool = False,
        departure_stamp: str | None = ANYTHING,
    ) -> None:
        row = Row(entry_key(self._space, entry.path), entry.encode())
        if entry.expires_at is not None:
            # Never in the past: DynamoDB ignores a TTL that is more than five years old.
            leaves_ms = max(entry.expires_at, self._now)
            row.ttl = leaves_ms // 1000 + 1
            # Noted now, since the table's TTL frees the path before the worker hears of it.
            self._writes.append(Put(departure_row(self._space, entry, leaves_ms), departure_stamp))
        replaced = found.stamp if found else ABSENT
        self._writes.append(Put(row, replaced))
        self._touched.append(Touched(entry.path, row.stamp, replaced, erases))

    def _vacate(self, found: StoredEntry, *, erases: bool) -> None:
        self._writes.append(Delete(entry_key(self._space, found.path), found.stamp))
        self._writes.append(Put(departure_row(self._space, found, self._now)))
        self._touched.append(Touched(found.path, None, found.stamp, erases))

    def _trash(self, entry: StoredEntry) -> None:
        self._writes.append(Put(trash.trash_row(self._space, entry, self._retention.trash), ABSENT))


def _leftovers(space: Space, entry: StoredEntry) -> list[tuple[str, str]]:
    """Return the ranges that must go when the entry does."""
    ranges: list[tuple[str, str]] = [move_key(space, entry.id)] if entry.moved else []
    if entry.version > entry.oldest_version or entry.blob:
        ranges += [history.history_range(space, entry.id), blob_range(space, entry.id)]
    return ranges


def tidy_expired_entry(backend: Backend, row: Row) -> None:
    """Do the rest of a delete, for an entry that its TTL removed."""
    space, entry = Space.from_id(row.key.partition), to_entry(row)

    def attempt() -> None:
        # An entry that 0.1.0 wrote has left no departure.
        slot = backend.service(EntryRepository).slots(space, [entry.path])[entry.path]
        is_noted = slot.departure and slot.departure.version >= entry.version
        noting = [] if is_noted else [Put(departure_row(space, entry, backend.clock()), slot.departure_stamp)]
        _tidy(backend, space, entry, *noting)

    retry_conflicts(attempt)


def tidy_expired_trash(backend: Backend, row: Row) -> None:
    _tidy(backend, Space.from_partition(row.key.partition), trash.to_trashed(row))


def _tidy(backend: Backend, space: Space, gone: StoredEntry, *more: Write) -> None:
    # The marker holds the path, so it must not land in a space that has been purged.
    if backend.service(ScopeRepository).is_live(space):
        changes = EntryChanges(backend, space, Retention())
        changes.tidy_after(gone)
        changes.commit(*more)
