"""The worker's part: dropping versions, applying retention, and tidying up after the table's TTL."""

import time
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from msgspec.structs import replace

from memhold.deadlines import Deadline
from memhold.entries.changes import DropVersions, EntryChanges, trash_ttl
from memhold.entries.departures import departure_row
from memhold.entries.keys import is_entry_key, section_partition, trash_range, version_key
from memhold.entries.records import StoredEntry, to_entry, to_kept
from memhold.entries.repository import EntryRepository
from memhold.settings import SETTLE_SECONDS
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit, Committer
from memhold.storage.jobs.queue import Job
from memhold.storage.keys import chunk_origin, is_in, space_of
from memhold.storage.space import Section, Space
from memhold.storage.table.base import Conflict, Key, Put, Row
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.retention import Retention
from memhold.tenancy.scopes import Scopes
from memhold.tenancy.store_repository import StoreRepository

_ROWS_PER_STEP = 100
_HALF_TRANSACTION_SECONDS = 1.0


class RetainHistory(Job, frozen=True, tag="retain-history"):
    """Bring a space's history, or its trash, in line with its store's new retention."""

    store_name: str
    space: Space
    after: str | None = None
    section: Section = Section.HISTORY


@dataclass
class EntryUpkeep:
    backend: Backend
    committer: Committer
    rows: EntryRepository
    stores: StoreRepository
    scopes: Scopes

    def drop_versions(self, job: DropVersions, deadline: Deadline) -> None:
        partition, prefix = version_key(job.space, job.entry_id)
        end = version_key(job.space, job.entry_id, job.before_version)
        rows = takewhile(
            lambda row: row.key < end, self.backend.table.rows(partition, prefix=prefix, batch=_ROWS_PER_STEP)
        )
        while step := list(islice(rows, _ROWS_PER_STEP)):
            self._drop(job.space, step)
            deadline.check()

    def retain(self, job: RetainHistory, deadline: Deadline) -> RetainHistory | None:
        return retry_conflicts(lambda: self._retain_some(job))

    def tidy_expired(self, row: Row) -> None:
        """Do the rest of a delete, for a row that its TTL removed. Other kinds' rows are ignored."""
        if is_entry_key(row.key):
            self._tidy(Space.from_id(row.key.partition), to_entry(row))
        elif is_in(row.key, Section.TRASH):
            self._tidy(space_of(row.key), to_kept(row))
        elif is_in(row.key, Section.HISTORY) and (blob := to_kept(row).blob):
            self.backend.table.write_many(delete=blob.keys(space_of(row.key)))

    def repair(self, space: Space) -> None:
        """Remove what a TTL delete left behind when its stream record was lost."""
        if orphans := self._orphans(space):
            # Twice, since one walk can see an entry's new row and not yet the version that it replaced.
            time.sleep(_HALF_TRANSACTION_SECONDS)
            self.backend.table.erase(list(orphans & self._orphans(space)))

    def _retain_some(self, job: RetainHistory) -> RetainHistory | None:
        if (store := self.stores.owning(job.space, job.store_name)) is None:
            return None
        table, now, in_trash = self.backend.table, self.backend.clock(), job.section is Section.TRASH
        rows, after = table.query(section_partition(job.space, job.section), after=job.after, limit=_ROWS_PER_STEP)
        window = store.retention.trash if in_trash else store.retention.history
        for row in rows:
            kept = to_kept(row)
            ttl = trash_ttl(kept, window) if in_trash else window.ttl(kept.replaced_at or 0)
            if not kept.is_kept(window, now):
                if not in_trash:
                    self._drop(job.space, [row])
                    continue
                # The table's TTL then removes it, and `tidy_expired` what belongs to it.
                ttl = min(row.ttl or 0, now // 1000)
            if row.ttl != ttl:
                # Conditional, so as not to bring back a row that a purge has just removed.
                table.transact([Put(Row(row.key, row.data, ttl=ttl), row.stamp)])
        # The job for a later change may have passed these rows already, and found nothing to do.
        if (latest := self.stores.find(job.store_name)) and latest.retention != store.retention:
            raise Conflict("the retention has changed again")
        return replace(job, after=after) if after else None

    def _drop(self, space: Space, versions: list[Row]) -> None:
        # Blobs first: the rows are the only way to find them again after a crash.
        blobs = [blob for row in versions if (blob := to_kept(row).blob)]
        self.backend.table.write_many(delete=[key for blob in blobs for key in blob.keys(space)])
        self.backend.table.erase([row.key for row in versions])

    def _tidy(self, space: Space, gone: StoredEntry) -> None:
        def write(commit: Commit) -> None:
            EntryChanges(commit, Retention()).tidy_after(gone)
            # An expiring entry that 0.1.0 wrote has left no departure.
            slot = self.rows.slots(space, [gone.path])[gone.path]
            if not gone.replaced_at and not (slot.departure and slot.departure.version >= gone.version):
                commit.add(Put(departure_row(space, gone, commit.now), slot.departure_stamp))

        # The marker holds the path, so it must not land in a space that has been purged.
        if self.scopes.is_live(space):
            self.committer.run(space, write)

    def _orphans(self, space: Space) -> set[Key]:
        table, settled = self.backend.table, self.backend.clock() - SETTLE_SECONDS * 1000
        live: set[str] = set()
        used: set[Key] = set()
        # In this order, since a delete carries an entry from the first to the second.
        for entry in chain(self.rows.walk(space), self.rows.trashed(trash_range(space, ""), batch=1000)):
            live.add(entry.id)
            used.update(entry.blob.keys(space) if entry.blob else ())
        moved = {entry_id for entry_id, _ in self.rows.moves(space)}

        orphans: set[Key] = set()
        for row in table.rows(section_partition(space, Section.HISTORY)):
            version = to_kept(row)
            if version.id in live or version.id in moved or (version.replaced_at or 0) > settled:
                used.update(version.blob.keys(space) if version.blob else ())
            else:
                orphans.add(row.key)
        for row in table.rows(section_partition(space, Section.BLOBS)):
            owner, written_ms = chunk_origin(row.key)
            if ":" not in owner and owner not in moved and row.key not in used and written_ms <= settled:
                orphans.add(row.key)
        return orphans
