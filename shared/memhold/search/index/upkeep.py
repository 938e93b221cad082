"""Tidying a space's index: large merges, rewriting segments that hold dead text, and removing orphans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from memhold.deadlines import Deadline, OutOfTime
from memhold.search.arrays import Array
from memhold.search.index import keys
from memhold.search.index.jobs import TidyIndex
from memhold.search.index.manifest import Manifest, SegmentInfo, next_merge
from memhold.search.index.repository import IndexRepository, ReadManifest
from memhold.search.index.segment import Roster, merge, newest
from memhold.storage.jobs.purge import drop_range
from memhold.storage.space import Space
from memhold.storage.table.base import ABSENT, Table
from memhold.storage.table.retry import retry_conflicts


@dataclass
class Upkeep:
    table: Table
    index: IndexRepository
    model: str

    def tidy(self, job: TidyIndex, deadline: Deadline) -> TidyIndex | None:
        """Work on the segments that were there at the start, so that steady writes cannot keep it from ending."""
        space = job.space
        if not job.resuming:
            self._seal(space, job.scrub)
        try:
            while retry_conflicts(lambda: self._step(space)):
                deadline.check()
            self._remove_orphans(space, deadline)
        except OutOfTime:
            return replace(job, resuming=True)
        if job.scrub and job.erases:
            self.table.erase()
        return None

    def _seal(self, space: Space, scrub: bool) -> None:
        def change(latest: Manifest) -> Manifest:
            scrubbing = scrub or latest.scrubbing
            return replace(latest, epoch=latest.epoch + 1, sealed=len(latest.segments), scrubbing=scrubbing)

        if (seen := self.index.read_manifest(space)).stamp is not ABSENT:
            self.index.commit(space, seen, change)

    def _step(self, space: Space) -> bool:
        """Rewrite one run of segments, or else lift the seal. Return whether to look again."""
        seen = self.index.read_manifest(space)
        manifest = seen.manifest
        if not manifest.sealed and not manifest.scrubbing:
            return False
        sealed = manifest.segments[: manifest.sealed]
        if run := next_merge(sealed):
            self._rewrite(space, seen, run, None)
        elif manifest.scrubbing and (dirty := self._oldest_dirty(space, sealed)):
            self._rewrite(space, seen, [dirty[0]], dirty[1])
        else:
            self.index.commit(
                space,
                seen,
                lambda latest: replace(latest, sealed=0, scrubbing=False) if latest.epoch == manifest.epoch else None,
            )
        return True

    def _oldest_dirty(self, space: Space, sealed: Sequence[SegmentInfo]) -> tuple[SegmentInfo, Array] | None:
        # Oldest first, so that by the time a tombstone goes, the documents that it hid have gone.
        rosters = [head.roster for head in self.index.heads(space, sealed)]
        return next(((info, dead) for info, dead in zip(sealed, _dead(rosters), strict=True) if dead.any()), None)

    def _rewrite(self, space: Space, seen: ReadManifest, run: Sequence[SegmentInfo], dead: Array | None) -> None:
        epoch = seen.manifest.epoch
        segment = merge(self.index.segments(space, run, self.model), dead)
        new = []
        if segment.roster:
            new.append(self.index.write(space, segment, epoch=epoch, edition=run[0].edition, model=self.model))
        committed = self.index.commit(
            space, seen, lambda latest: latest.replacing(run, new) if latest.epoch == epoch else None
        )
        self.index.delete(space, run if committed else new)

    def _remove_orphans(self, space: Space, deadline: Deadline) -> None:
        manifest = self.index.read_manifest(space).manifest
        listed = {info.id for info in manifest.segments}
        for segment_id in self.index.stored_segment_ids(space):
            if segment_id not in listed and keys.epoch_of(segment_id) < manifest.epoch:
                drop_range(
                    self.table, keys.index_partition(space), keys.segment_prefix(segment_id), deadline, erases=False
                )


def _dead(rosters: Sequence[Roster]) -> list[Array]:
    """For each roster, which of its documents are tombstones or have a newer version."""
    if not rosters:
        return []
    dead = np.ones(sum(map(len, rosters)), bool)
    dead[newest(rosters)[1]] = False
    dead |= np.concatenate([roster.deleted for roster in rosters])
    return np.split(dead, np.cumsum([len(roster) for roster in rosters[:-1]], dtype=int))
