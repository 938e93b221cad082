"""Indexing entries again while they are being searched: all of a space's, or those that lack a vector."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np
from msgspec.structs import replace

from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.entries.repository import EntryRepository
from memhold.scopes.space import Space
from memhold.search import jobs
from memhold.search.embedding import Embeddings
from memhold.search.indexer import Indexer
from memhold.search.jobs import TidyIndex
from memhold.search.manifest import Manifest
from memhold.search.query import Query
from memhold.search.repository import IndexRepository
from memhold.search.snapshot import SnapshotReader
from memhold.search.upkeep import Upkeep
from memhold.table.retry import retry_conflicts


class Rebuilder:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._index = backend.service(IndexRepository)
        self._indexer = backend.service(Indexer)
        self._embeddings = backend.service(Embeddings)

    def reindex(self, space: Space) -> int:
        """Return how many entries there were. The old segments are never read, so they may be damaged."""
        deadline = Deadline(math.inf)
        # The new epoch turns away a segment of the old edition that is still being written.
        started = self._index.commit(
            space,
            self._index.listing(space),
            lambda latest: replace(latest, edition=latest.edition + 1, epoch=latest.epoch + 1),
        )
        if started is None:
            return 0
        self._indexer.catch_up(space, deadline)
        count = self._index_again(
            space, (entry.path for entry in self._backend.service(EntryRepository).walk(space)), deadline
        )

        def drop_earlier_editions(latest: Manifest) -> Manifest | None:
            return latest.replacing([info for info in latest.segments if info.edition < started.manifest.edition], [])

        self._index.commit(space, started, drop_earlier_editions)
        # That leaves their rows as orphans.
        self._backend.service(Upkeep).tidy(TidyIndex(space, scrub=True), deadline)
        return count

    def queue_missing_vectors(self, space: Space) -> None:
        if self._index.listing(space).manifest.lacks_vectors(self._embeddings.model):
            jobs.queue_now(self._backend, jobs.EmbedMissing(space))

    def embed_missing(self, space: Space, deadline: Deadline) -> None:
        if not self._embeddings.model or not (paths := retry_conflicts(lambda: self._unembedded(space))):
            return
        for start in range(0, len(paths), self._indexer.batch_paths):
            if self._embeddings.is_paused:
                jobs.queue_embedding(self._backend, space)
                return
            self._indexer.index_again(space, paths[start : start + self._indexer.batch_paths], deadline)
            deadline.check()

    def _index_again(self, space: Space, paths: Iterable[str], deadline: Deadline) -> int:
        count, remaining = 0, iter(paths)
        while batch := list(islice(remaining, self._indexer.batch_paths)):
            self._indexer.index_again(space, batch, deadline)
            count += len(batch)
        return count

    def _unembedded(self, space: Space) -> list[str]:
        reader = self._backend.service(SnapshotReader)
        snapshot, _ = reader.read(space, Query())
        embedded = np.zeros(len(snapshot.corpus) + 1, bool)
        for vectors, positions in reader.vectors(space, snapshot):
            embedded[positions] = vectors.any(axis=1)
        return [snapshot.corpus.path(position) for position in np.flatnonzero(~embedded[:-1]).tolist()]
