"""One search of one index, from the question to the winning documents."""

import threading
from typing import Any

import numpy as np

from memhold.search.analysis.documents import Flag, revision
from memhold.search.analysis.query import Query, parse_query
from memhold.search.arrays import Array
from memhold.search.asking import Found, Hit, Question, Wanted
from memhold.search.embedding.vectors import Embeddings
from memhold.search.index.segment import flagged
from memhold.search.models import Mode
from memhold.search.ranking import hybrid
from memhold.search.ranking.corpus import Corpus
from memhold.search.ranking.filtering import passing
from memhold.search.ranking.scoring import best, score_entries
from memhold.search.snapshot import SnapshotReader
from memhold.search.source import Sources
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts
from memhold.wire.filters import Filter

_ATTEMPTS = 3
_MOST_READ_AT_ONCE = 1000
# Times the count that was asked for. Each copy is read, so this bounds what a search of them costs.
_MOST_REPEATS = 7


class Finder:
    def __init__(self, sources: Sources, snapshots: SnapshotReader, embeddings: Embeddings) -> None:
        self.sources = sources
        self.snapshots = snapshots
        self.embeddings = embeddings
        # numpy releases the GIL at each of its many short calls. Searches that rank at the same time spend longer
        # handing it back and forth than ranking, and each holds arrays as long as its scope.
        self._ranking = threading.Lock()

    def ask(self, text: str, mode: Mode) -> Question:
        if mode == "keyword" or not self.embeddings.embedder:
            return Question(parse_query(text))
        vector = self.embeddings.of_query(text)
        return Question(parse_query(text), vector, is_degraded=vector is None)

    def find(self, space: Space, question: Question, wanted: Wanted) -> Found[Any]:
        # A winner that changes between ranking and reading may no longer match, so rank again. One that keeps
        # changing comes as it now is.
        for _ in range(_ATTEMPTS):
            found, unchanged = retry_conflicts(lambda: self._find(space, question, wanted))
            if unchanged:
                break
        return found

    def select(self, space: Space, wanted: Filter) -> list[str]:
        snapshot, _ = retry_conflicts(lambda: self.snapshots.read(space, Query()))
        positions = passing(wanted, snapshot.corpus, snapshot.rosters).nonzero()[0]
        return list(map(snapshot.corpus.path, positions.tolist()))

    def _find(self, space: Space, question: Question, wanted: Wanted) -> tuple[Found[Any], bool]:
        snapshot, postings = self.snapshots.read(space, question.words)
        corpus, pending = snapshot.corpus, 0
        if not corpus:
            return Found([]), True
        with self._ranking:
            scores, top_relevance = score_entries(corpus, question.words, postings)
        if question.vector is not None and (embedder := self.embeddings.embedder):
            cosines = hybrid.cosines(corpus, question.vector, self.snapshots.vectors(space, snapshot))
            scores = hybrid.blend(corpus, scores, cosines, embedder.unrelated)
            top_relevance = max(top_relevance, hybrid.relevance(cosines, embedder.unrelated))
            pending = int(np.count_nonzero((cosines == 0) & ~flagged(corpus.traits, Flag.HEADING)))
        # The best document's relevance says how well anything fits. The others follow it in proportion.
        relevance = scores * np.float32(top_relevance / (scores.max() or 1))

        ranks = scores * (relevance >= wanted.min_relevance) if wanted.min_relevance else scores.copy()
        pinned = flagged(corpus.traits, Flag.PINNED).nonzero()[0] if wanted.most_pinned else np.empty(0, int)
        ranks[pinned] = scores[pinned] + scores.max() + 1 if len(pinned) else 0
        if wanted.path_prefix:
            ranks *= corpus.under(wanted.path_prefix)
        if wanted.filter:
            ranks *= passing(wanted.filter, corpus, snapshot.rosters)
        if start := wanted.leaves_out():
            ranks[corpus.rest_of_folder(start)] = 0

        count = wanted.count + min(int(np.count_nonzero(ranks[pinned])), wanted.most_pinned)
        winners, unchanged = self._read_best(space, corpus, ranks, count, wanted)
        hits = [Hit(found, scores.item(at), round(min(relevance.item(at), 1), 6)) for at, found in winners.items()]
        return Found(hits, pending), unchanged

    def _read_best(
        self, space: Space, corpus: Corpus, ranks: Array, count: int, wanted: Wanted
    ) -> tuple[dict[int, Any], bool]:
        """Return the documents by position, and whether each was as the index has it. This uses `ranks` up."""
        winners: dict[int, Any] = {}
        unchanged, step = True, count

        def wants_more() -> bool:
            if len(winners) < count or not wanted.looks_past_repeats:
                return len(winners) < count
            texts = {winner.contents or winner.path for winner in winners.values()}
            return 2 * len(texts) < count and len(winners) < _MOST_REPEATS * count

        while wants_more() and (positions := best(ranks, step)):
            ranks[positions] = 0
            paths = list(map(corpus.path, positions))
            documents = self.sources.of(space).get_many(space, paths)
            for at, path, ranked in zip(positions, paths, corpus.traits["revision"][positions].tolist(), strict=True):
                document = documents.get(path)
                unchanged &= document is not None and revision(document) == ranked
                if document and wanted.keeps(document):
                    if len(winners) < count or wanted.looks_past_repeats:
                        winners[at] = document
                elif space.is_for_messages:
                    # Its whole conversation is deleted or expired, and the index has yet to hear of that.
                    ranks[corpus.rest_of_folder(path[: path.rindex("/") + 1])] = 0
            step = min(2 * step, _MOST_READ_AT_ONCE)
        return winners, unchanged
