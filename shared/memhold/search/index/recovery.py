"""Noticing that a space's index is missing, and having it built again.

Until a space has an index, each of its entries must have a pending marker. An entry without one was indexed once, so
the index was lost. Marking such entries makes them an ordinary backlog, which searches see and the indexer works off.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from memhold.logs import logger
from memhold.search.index.jobs import ResetIndex, TidyIndex
from memhold.search.index.manifest import Manifest
from memhold.search.index.repository import IndexRepository
from memhold.search.source import Sources
from memhold.storage import markers as pending
from memhold.storage.backend import Backend
from memhold.storage.space import Space

_PATHS_PER_STEP = 2000


@dataclass
class Recovery:
    backend: Backend
    sources: Sources
    index: IndexRepository

    def mark_unindexed(self, space: Space, known: Sequence[pending.Marker] = ()) -> bool:
        """Call for a space whose index is not built. Return whether `known` lacked any marker."""
        table, marked = self.backend.table, _paths(known)
        unmarked = [entry.path for entry in self.sources.of(space).walk(space) if entry.path not in marked]
        if not unmarked:
            return False
        # In this order, since an entry may be new, and the first indexer may have covered it since.
        marked = _paths(list(pending.markers(table, space)))
        lost = [path for path in unmarked if path not in marked]
        if lost and not self.index.read_manifest(space).manifest.is_built:
            # Messages may never have had one: 0.1.0 did not index them, and a store can turn that off.
            log = logger.info if space.is_for_messages else logger.warning
            log("a scope's search index is missing; its %d texts are indexed again", len(lost))
            paths = iter(lost)
            while some := list(islice(paths, _PATHS_PER_STEP)):
                table.write_many(put=pending.marking(space, some, self.backend.clock()))
        return True

    def check(self, space: Space) -> None:
        if not self.index.read_manifest(space).manifest.is_built:
            self.mark_unindexed(space)

    def reset(self, job: ResetIndex) -> None:
        def emptied(latest: Manifest) -> Manifest | None:
            if not latest.is_built or job.segment_id not in (None, *(info.id for info in latest.segments)):
                return None
            return replace(latest, segments=(), sealed=0, epoch=latest.epoch + 1, is_built=False)

        self.index.commit(job.space, self.index.read_manifest(job.space), emptied)
        self.check(job.space)
        # It removes the old segments' rows.
        self.backend.jobs.add(TidyIndex(job.space, scrub=job.segment_id is None))


def _paths(markers: Sequence[pending.Marker]) -> set[str]:
    return {touched.path for marker in markers for touched in marker.touched}
