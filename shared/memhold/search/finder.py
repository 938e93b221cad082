"""One search of one space, from the query to the winning entries."""

import threading

from memhold.backend import Backend
from memhold.entries.records import StoredEntry
from memhold.entries.repository import EntryRepository
from memhold.scopes.space import Space
from memhold.search import hybrid
from memhold.search.documents import revision
from memhold.search.embedding import Embeddings
from memhold.search.query import Query, parse_query
from memhold.search.ranking import best, score_entries
from memhold.search.segment import Array
from memhold.search.snapshot import SnapshotReader
from memhold.table.retry import retry_conflicts

Hit = tuple[StoredEntry, float]

_ATTEMPTS = 3


class Finder:
    def __init__(self, backend: Backend) -> None:
        self._entries = backend.service(EntryRepository)
        self._snapshots = backend.service(SnapshotReader)
        self._embeddings = backend.service(Embeddings)
        # numpy lets go of the interpreter at each of its many short calls. Searches that rank at the same time spend
        # longer handing it back and forth than ranking, and each holds arrays as long as its scope.
        self._ranking = threading.Lock()

    def find(self, space: Space, text: str, path_prefix: str, count: int) -> list[Hit]:
        """Large contents are not loaded."""
        query, vector = parse_query(text), self._embeddings.of_query(text)
        # A winner that changes between ranking and reading may no longer match, so rank again. One that keeps
        # changing comes as it now is.
        for _ in range(_ATTEMPTS):
            hits, unchanged = retry_conflicts(lambda: self._find(space, query, vector, path_prefix, count))
            if unchanged:
                break
        return hits

    def _find(
        self, space: Space, query: Query, vector: Array | None, path_prefix: str, count: int
    ) -> tuple[list[Hit], bool]:
        snapshot, sources = self._snapshots.read(space, query)
        corpus = snapshot.corpus
        if not corpus:
            return [], True
        with self._ranking:
            scores = score_entries(corpus, query, sources)
        if vector is not None and (embedder := self._embeddings.embedder):
            cosines = hybrid.cosines(corpus, vector, self._snapshots.vectors(space, snapshot))
            scores = hybrid.blend(corpus, scores, cosines, embedder.unrelated)
        if path_prefix:
            scores *= corpus.under(path_prefix)

        winners = {corpus.path(position): position for position in best(scores, count)}
        entries = self._entries.get_many(space, winners)
        hits = [(entries[path], float(scores[position])) for path, position in winners.items() if path in entries]
        ranked_revisions = corpus.traits["revision"][list(winners.values())].tolist()
        return hits, [revision(entry) for entry, _ in hits] == ranked_revisions
