"""Moves pending writes into segments. It trusts only the tables, so any stream record is just a reason to look."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from memhold.deadlines import Deadline
from memhold.search.embedding.vectors import Embeddings
from memhold.search.index import jobs
from memhold.search.index.backlog import BATCH_PATHS, EMBEDDED_BATCH_PATHS, Batch, read_batch
from memhold.search.index.manifest import QUICK_MERGE_WEIGHT, Manifest, absorbed, next_merge
from memhold.search.index.recovery import Recovery
from memhold.search.index.repository import IndexRepository, ReadManifest
from memhold.search.index.segment import Segment, merge
from memhold.search.source import Sources
from memhold.storage import markers as pending
from memhold.storage.backend import Backend
from memhold.storage.markers import Marker
from memhold.storage.space import Space
from memhold.storage.table.base import Conflict
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.scopes import Scopes

# A marker this old may have outlived an indexer that crashed and left rows behind.
_OVERDUE_MS = 10_000
_MARKERS_PER_READ = 250


@dataclass
class Indexer:
    backend: Backend
    sources: Sources
    scopes: Scopes
    index: IndexRepository
    embeddings: Embeddings
    recovery: Recovery

    @property
    def batch_paths(self) -> int:
        return EMBEDDED_BATCH_PATHS if self.embeddings.model else BATCH_PATHS

    def catch_up(self, space: Space, deadline: Deadline) -> None:
        """Cover every marker that is there now. Raise `OutOfTime` between batches if the deadline passes."""
        while retry_conflicts(lambda: self.flush(space)):
            deadline.check()

    def index_again(self, space: Space, paths: Sequence[str], deadline: Deadline) -> None:
        """Index unchanged entries once more. Going through markers, it cannot race with writes or other indexers."""
        self.backend.table.write_many(put=pending.marking(space, paths, self.backend.clock()))
        self.catch_up(space, deadline)

    def flush(self, space: Space) -> bool:
        """Cover one batch, and return whether markers may be left. Raise `Conflict` if it must be tried again."""
        table = self.backend.table
        markers = list(islice(pending.markers(table, space, batch=_MARKERS_PER_READ), _MARKERS_PER_READ))
        if not markers or not self.scopes.is_live(space):
            return False
        # Manifest before entries: if the commit succeeds, no other indexer has committed anything read later.
        seen = self.index.read_manifest(space)
        more = not seen.manifest.is_built and self.recovery.mark_unindexed(space, markers)
        batch = read_batch(self.sources.of(space), space, markers, self.batch_paths)
        self._confirm(space, batch)
        manifest = self._commit(space, seen, batch.segment(self.embeddings))
        # Jobs before the markers go: after a crash in between, the markers bring the next indexer here again.
        self._queue_jobs(space, manifest, batch.markers)
        table.write_many(delete=[marker.key for marker in batch.markers])
        return more or len(batch.markers) < len(markers) or len(markers) == _MARKERS_PER_READ

    def _confirm(self, space: Space, batch: Batch) -> None:
        for _, touched in batch.unseen():
            if touched.replaced_stamp is not None:
                raise Conflict("a write is only half visible")
            # Created and not there: deleted since, or still being written.
            self.sources.of(space).confirm_absent(space, touched.path)

    def _commit(self, space: Space, seen: ReadManifest, segment: Segment) -> Manifest:
        read, model = seen.manifest, self.embeddings.model
        count = absorbed(
            read.segments[read.sealed :],
            weight=segment.weight,
            documents=len(segment.roster),
            edition=read.edition,
            limit=QUICK_MERGE_WEIGHT,
        )
        old = read.segments[len(read.segments) - count :]
        if old:
            segment = merge([*self.index.segments(space, old, model), segment])
        new = self.index.write(space, segment, epoch=read.epoch, edition=read.edition, model=model)

        def change(latest: Manifest) -> Manifest | None:
            if (latest.flushes, latest.epoch) != (read.flushes, read.epoch):
                return None
            return replace(latest, flushes=latest.flushes + 1, is_built=True).replacing(old, [new])

        committed = self.index.commit(space, seen, change)
        self.index.delete(space, old if committed else [new])
        if not committed:
            raise Conflict("another indexer committed first")
        return committed.manifest

    def _queue_jobs(self, space: Space, manifest: Manifest, markers: Sequence[Marker]) -> None:
        writes = [touched for marker in markers for touched in marker.touched]
        replaces_text = any(touched.replaced_stamp or not touched.stamp for touched in writes)
        if replaces_text or markers[0].written_ms < self.backend.clock() - _OVERDUE_MS:
            jobs.queue_scrub(self.backend, space, erases=any(touched.erases for touched in writes))
        if not manifest.sealed and next_merge(manifest.segments):
            self.backend.jobs.add(jobs.TidyIndex(space, erases=False))
        if manifest.lacks_vectors(self.embeddings.model):
            jobs.queue_embedding(self.backend, space)
