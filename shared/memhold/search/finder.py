"""One search of one space, from the query to the winning entries."""

import threading
from typing import Generic

from memhold.search.analysis.documents import revision
from memhold.search.analysis.query import Query, parse_query
from memhold.search.arrays import Array
from memhold.search.embedding.vectors import Embeddings
from memhold.search.ranking import hybrid
from memhold.search.ranking.scoring import best, score_entries
from memhold.search.snapshot import SnapshotReader
from memhold.search.source import D, Source
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts

_ATTEMPTS = 3


class Finder(Generic[D]):
    def __init__(self, source: Source[D], snapshots: SnapshotReader, embeddings: Embeddings) -> None:
        self.source = source
        self.snapshots = snapshots
        self.embeddings = embeddings
        # numpy releases the GIL at each of its many short calls. Searches that rank at the same time spend longer
        # handing it back and forth than ranking, and each holds arrays as long as its scope.
        self._ranking = threading.Lock()

    def find(self, space: Space, text: str, path_prefix: str, count: int) -> list[tuple[D, float]]:
        """Large contents are not loaded."""
        query, vector = parse_query(text), self.embeddings.of_query(text)
        # A winner that changes between ranking and reading may no longer match, so rank again. One that keeps
        # changing comes as it now is.
        for _ in range(_ATTEMPTS):
            hits, unchanged = retry_conflicts(lambda: self._find(space, query, vector, path_prefix, count))
            if unchanged:
                break
        return hits

    def _find(
        self, space: Space, query: Query, vector: Array | None, path_prefix: str, count: int
    ) -> tuple[list[tuple[D, float]], bool]:
        snapshot, sources = self.snapshots.read(space, query)
        corpus = snapshot.corpus
        if not corpus:
            return [], True
        with self._ranking:
            scores = score_entries(corpus, query, sources)
        if vector is not None and (embedder := self.embeddings.embedder):
            cosines = hybrid.cosines(corpus, vector, self.snapshots.vectors(space, snapshot))
            scores = hybrid.blend(corpus, scores, cosines, embedder.unrelated)
        if path_prefix:
            scores *= corpus.under(path_prefix)

        winners = {corpus.path(position): position for position in best(scores, count)}
        entries = self.source.get_many(space, winners)
        hits = [(entries[path], float(scores[position])) for path, position in winners.items() if path in entries]
        ranked_revisions = corpus.traits["revision"][list(winners.values())].tolist()
        return hits, [revision(entry) for entry, _ in hits] == ranked_revisions
