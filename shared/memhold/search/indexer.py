"""Moves pending writes into segments. It trusts only the tables, so any stream record is just a reason to look."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.entries import pending
from memhold.entries.pending import Marker
from memhold.entries.records import entry_key
from memhold.entries.repository import EntryRepository
from memhold.scopes.repository import ScopeRepository
from memhold.scopes.space import Space
from memhold.search import jobs
from memhold.search.backlog import BATCH_PATHS, EMBEDDED_BATCH_PATHS, Batch, read_batch
from memhold.search.embedding import Embeddings
from memhold.search.manifest import QUICK_MERGE_WEIGHT, Manifest, absorbed, next_merge
from memhold.search.recovery import Recovery
from memhold.search.repository import IndexRepository, Listing
from memhold.search.segment import Segment, merge
from memhold.table.base import ABSENT, Check, Conflict
from memhold.table.retry import retry_conflicts

# A marker this old may have outlived an indexer that crashed and left rows behind.
_OVERDUE_MS = 10_000
_MARKERS_PER_READ = 250


class Indexer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._entries = backend.service(EntryRepository)
        self._index = backend.service(IndexRepository)
        self._embeddings = backend.service(Embeddings)
        self.batch_paths = EMBEDDED_BATCH_PATHS if self._embeddings.model else BATCH_PATHS

    def catch_up(self, space: Space, deadline: Deadline) -> None:
        """Cover every marker that is there now. Raise `OutOfTime` between batches if the deadline passes."""
        while retry_conflicts(lambda: self.flush(space)):
            deadline.check()

    def index_again(self, space: Space, paths: Sequence[str], deadline: Deadline) -> None:
        """Index unchanged entries once more. Going through markers, it cannot race with writes or other indexers."""
        self._backend.table.write_many(put=pending.marking(space, paths, self._backend.clock()))
        self.catch_up(space, deadline)

    def flush(self, space: Space) -> bool:
        """Cover one batch, and return whether markers may be left. Raise `Conflict` if it must be tried again."""
        table = self._backend.table
        markers = list(islice(pending.markers(table, space, batch=_MARKERS_PER_READ), _MARKERS_PER_READ))
        if not markers or not self._backend.service(ScopeRepository).is_live(space):
            return False
        # Manifest before entries: if the commit succeeds, no other indexer has committed anything read later.
        listing = self._index.listing(space)
        more = not listing.manifest.is_built and self._backend.service(Recovery).mark_unindexed(space, markers)
        batch = read_batch(self._entries, space, markers, self.batch_paths)
        self._confirm(space, batch)
        manifest = self._commit(space, listing, batch.segment(self._embeddings))
        # Jobs before the markers go: after a crash in between, the markers bring the next indexer here again.
        self._queue_jobs(space, manifest, batch.markers)
        table.write_many(delete=[marker.key for marker in batch.markers])
        return more or len(batch.markers) < len(markers) or len(markers) == _MARKERS_PER_READ

    def _confirm(self, space: Space, batch: Batch) -> None:
        for _, touched in batch.unseen():
            if touched.replaced_stamp is not None:
                raise Conflict("a write is only half visible")
            # Created and not there: deleted since, or still being written. A transaction fails in the second case.
            self._backend.table.transact([Check(entry_key(space, touched.path), ABSENT)])

    def _commit(self, space: Space, listing: Listing, segment: Segment) -> Manifest:
        read, model = listing.manifest, self._embeddings.model
        count = absorbed(
            read.segments[read.sealed :],
            weight=segment.weight,
            documents=len(segment.roster),
            edition=read.edition,
            limit=QUICK_MERGE_WEIGHT,
        )
        old = read.segments[len(read.segments) - count :]
        if old:
            segment = merge([*self._index.segments(space, old, model), segment])
        new = self._index.write(space, segment, epoch=read.epoch, edition=read.edition, model=model)

        def change(latest: Manifest) -> Manifest | None:
            if (latest.flushes, latest.epoch) != (read.flushes, read.epoch):
                return None
            return replace(latest, flushes=latest.flushes + 1, is_built=True).replacing(old, [new])

        committed = self._index.commit(space, listing, change)
        self._index.delete(space, old if committed else [new])
        if not committed:
            raise Conflict("another indexer committed first")
        return committed.manifest

    def _queue_jobs(self, space: Space, manifest: Manifest, markers: Sequence[Marker]) -> None:
        writes = [touched for marker in markers for touched in marker.touched]
        replaces_text = any(touched.replaced_stamp or not touched.stamp for touched in writes)
        if replaces_text or markers[0].written_ms < self._backend.clock() - _OVERDUE_MS:
            jobs.queue_scrub(self._backend, space, erases=any(touched.erases for touched in writes))
        if not manifest.sealed and next_merge(manifest.segments):
            jobs.queue_now(self._backend, jobs.TidyIndex(space, erases=False))
        if manifest.lacks_vectors(self._embeddings.model):
            jobs.queue_embedding(self._backend, space)
