"""Indexing entries again while they are being searched: all of a space's, or those that lack a vector."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from msgspec.structs import replace

from memhold.deadlines import Deadline
from memhold.search.analysis.documents import Flag
from memhold.search.analysis.query import Query
from memhold.search.embedding.vectors import Embeddings
from memhold.search.index import jobs
from memhold.search.index.indexer import Indexer
from memhold.search.index.jobs import TidyIndex
from memhold.search.index.manifest import Manifest
from memhold.search.index.repository import IndexRepository
from memhold.search.index.segment import flagged
from memhold.search.index.upkeep import Upkeep
from memhold.search.snapshot import SnapshotReader
from memhold.search.source import Sources
from memhold.storage.backend import Backend
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts


@dataclass
class Rebuilder:
    backend: Backend
    sources: Sources
    index: IndexRepository
    embeddings: Embeddings
    indexer: Indexer
    upkeep: Upkeep
    snapshots: SnapshotReader

    def reindex(self, space: Space) -> int:
        """Return how many entries there were. The old segments are never read, so they may be damaged."""
        deadline = Deadline(math.inf)
        # The new epoch turns away a segment of the old edition that is still being written.
        started = self.index.commit(
            space,
            self.index.read_manifest(space),
            lambda latest: replace(latest, edition=latest.edition + 1, epoch=latest.epoch + 1),
        )
        if started is None:
            return 0
        self.indexer.catch_up(space, deadline)
        count = self._index_again(space, (entry.path for entry in self.sources.of(space).walk(space)), deadline)

        def drop_earlier_editions(latest: Manifest) -> Manifest | None:
            return latest.replacing([info for info in latest.segments if info.edition < started.manifest.edition], [])

        self.index.commit(space, started, drop_earlier_editions)
        # That leaves their rows as orphans.
        self.upkeep.tidy(TidyIndex(space, scrub=True), deadline)
        return count

    def queue_missing_vectors(self, space: Space) -> None:
        if self.index.read_manifest(space).manifest.lacks_vectors(self.embeddings.model):
            self.backend.jobs.add(jobs.EmbedMissing(space))

    def embed_missing(self, job: jobs.EmbedMissing, deadline: Deadline) -> None:
        space = job.space
        if not self.embeddings.model or not (paths := retry_conflicts(lambda: self._unembedded(space))):
            return
        for start in range(0, len(paths), self.indexer.batch_paths):
            if self.embeddings.is_paused:
                jobs.queue_embedding(self.backend, space)
                return
            self.indexer.index_again(space, paths[start : start + self.indexer.batch_paths], deadline)
            deadline.check()

    def _index_again(self, space: Space, paths: Iterable[str], deadline: Deadline) -> int:
        count, remaining = 0, iter(paths)
        while batch := list(islice(remaining, self.indexer.batch_paths)):
            self.indexer.index_again(space, batch, deadline)
            count += len(batch)
        return count

    def _unembedded(self, space: Space) -> list[str]:
        snapshot, _ = self.snapshots.read(space, Query())
        embedded = np.zeros(len(snapshot.corpus) + 1, bool)
        for vectors, positions in self.snapshots.vectors(space, snapshot):
            embedded[positions] = vectors.any(axis=1)
        lacking = ~embedded[:-1] & ~flagged(snapshot.corpus.traits, Flag.HEADING)
        return [snapshot.corpus.path(position) for position in np.flatnonzero(lacking).tolist()]
