"""What each change to an entry adds to a commit: its row, history and departure, and the purge of what it replaces."""

from msgspec.structs import replace

from memhold.entries import history
from memhold.entries.departures import Slot, departure_row
from memhold.entries.keys import departure_key, entry_key, move_key, trash_key, version_key
from memhold.entries.records import StoredEntry
from memhold.storage.commit import Commit
from memhold.storage.jobs.queue import Job
from memhold.storage.keys import blob_range
from memhold.storage.markers import Touched
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, ANYTHING, Check, Delete, Key, Put, Row
from memhold.storage.window import Window
from memhold.tenancy.retention import Retention

# Larger contents go into a blob. Listing bills whole rows, but a blob takes two more round trips to write.
MAX_INLINE_BYTES = 2048
_MOVE_NOTE_SECONDS = 24 * 3600


class DropVersions(Job, frozen=True, tag="drop-versions"):
    space: Space
    entry_id: str
    before_version: int


class EntryChanges:
    """A new entry takes two of the transaction's writes, and a new version up to three."""

    def __init__(self, commit: Commit, retention: Retention) -> None:
        self.commit = commit
        self._space = commit.space
        self._retention = retention

    def add(self, entry: StoredEntry, slot: Slot) -> StoredEntry:
        """Write a new entry, whose `contents` are set, at a path that has no live one. Return it with its version."""
        version = slot.version_for(entry)
        entry = self._with_blob(replace(entry, version=version, oldest_version=version))
        self._occupy(entry, slot)
        return entry

    def update(self, entry: StoredEntry, found: StoredEntry) -> StoredEntry:
        """Write `entry` as the next version of `found`, which is loaded. It takes over what identifies that one."""
        entry = replace(entry, id=found.id, version=max(entry.version, found.version + 1))
        entry = self._succeeding(replace(entry, oldest_version=found.oldest_version), found)
        self._put(entry, found)
        return entry

    def move(self, entry: StoredEntry, new_path: str, slot: Slot) -> StoredEntry:
        self._vacate(entry, erases=False)
        return self._arrive(replace(entry, path=new_path), slot)

    def undelete(self, trashed: StoredEntry, slot: Slot) -> StoredEntry:
        self.commit.add(Delete(key_in_trash(self._space, trashed), trashed.stamp))
        return self._arrive(replace(trashed, replaced_at=None, floor_seen=0), slot)

    def delete(self, found: StoredEntry, *, purge: bool) -> None:
        is_final = purge or not self._retention.trash_days
        self._vacate(found, erases=is_final)
        if is_final:
            self._drop_leftovers(found)
            return
        self._trash(replace(found, replaced_at=self.commit.now))
        if found.moved:
            self._note_move(found, None)

    def add_to_trash(self, entry: StoredEntry) -> None:
        """For an import. The entry has its `contents`, and its time of deletion in `replaced_at`."""
        self._trash(self._with_blob(replace(entry, oldest_version=entry.version)))

    def purge(self, trashed: StoredEntry) -> None:
        self.commit.add(Delete(key_in_trash(self._space, trashed), trashed.stamp))
        self.tidy_after(trashed)

    def tidy_after(self, gone: StoredEntry) -> None:
        """Remove what belonged to an entry whose row is gone, from the index too."""
        self._drop_leftovers(gone)
        if (touched := Touched(gone.path, None, None, erases=True)) not in self.commit.touched:
            self.commit.touched.append(touched)

    def drop_history(self, found: StoredEntry) -> None:
        self._put(replace(found, oldest_version=found.version, patched_bytes=0), found, erases=True)
        self.commit.queue(DropVersions(self._space, found.id, found.version))

    def _with_blob(self, entry: StoredEntry) -> StoredEntry:
        body = (entry.contents or "").encode()
        return replace(entry, blob=self.commit.store(entry.id, body) if len(body) > MAX_INLINE_BYTES else None)

    def _succeeding(self, entry: StoredEntry, found: StoredEntry) -> StoredEntry:
        """Put `found` into the history, and return the entry as it is to be stored."""
        version, patched_bytes = history.as_version(found, entry) if self._retention.history_days else (None, 0)
        if version:
            self.commit.add(history.put_version(self._space, version, self._retention.history, self.commit.now))
        if found.blob and not (version and version.blob):
            self.commit.drop(blob_range(self._space, found.blob.name), erases=False)
        return self._with_blob(replace(entry, moved=found.moved, patched_bytes=patched_bytes))

    def _arrive(self, entry: StoredEntry, slot: Slot) -> StoredEntry:
        """Put a loaded entry that has been elsewhere at its path."""
        entry = replace(entry, moved=True)
        if (version := slot.version_for(entry)) != entry.version:
            entry = self._succeeding(replace(entry, version=version), entry)
        self._occupy(entry, slot)
        self._note_move(entry, entry.path)
        return entry

    def _occupy(self, entry: StoredEntry, slot: Slot) -> None:
        if entry.expires_at is None:
            self.commit.add(Check(departure_key(self._space, entry.path), slot.departure_stamp))
        self._put(entry, slot.entry, erases=slot.entry is not None, departure=slot.departure_stamp)
        if slot.entry:
            self._drop_leftovers(slot.entry)

    def _put(
        self, entry: StoredEntry, found: StoredEntry | None, *, erases: bool = False, departure: str | None = ANYTHING
    ) -> None:
        row = Row(entry_key(self._space, entry.path), entry.encode())
        if entry.expires_at is not None:
            # Never in the past: DynamoDB ignores a TTL that is more than five years old.
            leaves_ms = max(entry.expires_at, self.commit.now)
            row.ttl = leaves_ms // 1000 + 1
            # Noted now, since the table's TTL frees the path before the worker hears of it.
            self.commit.add(Put(departure_row(self._space, entry, leaves_ms), departure))
        replaced = found.stamp if found else ABSENT
        self.commit.add(Put(row, replaced))
        self.commit.touched.append(Touched(entry.path, row.stamp, replaced, erases))

    def _vacate(self, found: StoredEntry, *, erases: bool) -> None:
        self.commit.add(Delete(entry_key(self._space, found.path), found.stamp))
        self.commit.add(Put(departure_row(self._space, found, self.commit.now)))
        self.commit.touched.append(Touched(found.path, None, found.stamp, erases))

    def _trash(self, entry: StoredEntry) -> None:
        window = self._retention.trash
        data = replace(entry, floor_seen=window.floor_seen(entry.replaced_at or 0)).encode(with_path=True)
        self.commit.add(Put(Row(key_in_trash(self._space, entry), data, ttl=trash_ttl(entry, window)), ABSENT))

    def _note_move(self, entry: StoredEntry, path: str | None) -> None:
        ttl = self.commit.now // 1000 + _MOVE_NOTE_SECONDS
        self.commit.add(Put(Row(move_key(self._space, entry.id), codec.encode(path), ttl=ttl)))

    def _drop_leftovers(self, gone: StoredEntry) -> None:
        if gone.moved:
            self.commit.drop(move_key(self._space, gone.id))
        if gone.version > gone.oldest_version or gone.blob:
            self.commit.drop(version_key(self._space, gone.id), blob_range(self._space, gone.id))


def key_in_trash(space: Space, entry: StoredEntry) -> Key:
    return trash_key(space, entry.path, entry.replaced_at, entry.version)


def trash_ttl(entry: StoredEntry, window: Window) -> int | None:
    ends = [window.ttl(entry.replaced_at or 0), entry.expires_at and entry.expires_at // 1000 + 1]
    return min(filter(None, ends), default=None)
