"""Adds up the scores of a query's words, and picks the winners."""

from collections.abc import Mapping

import numpy as np

from memhold.search.bm25 import Sources, WordScores, inflections, score_word
from memhold.search.cache import Cache
from memhold.search.corpus import Corpus
from memhold.search.query import Query, Word
from memhold.search.segment import Array

LABEL_BOOST = 1.5
TIME_BOOST = 1.4

# The words that most entries hold take the most time, and come again in query after query.
_SCORED_WORDS_BYTES = 24_000_000
_SAMPLE_STRIDE = 17


class Ranker:
    def __init__(self) -> None:
        self._scored = Cache(_SCORED_WORDS_BYTES)

    def scores(self, corpus: Corpus, query: Query, sources: Mapping[Word, Sources]) -> Array:
        """Return each entry's score, which is 0 unless it holds one of the query's clauses."""
        context = corpus.context
        total = np.zeros(len(corpus), np.float32)
        series_total = np.zeros(len(context.series_lengths) if context else 0, np.float32)
        boost = np.ones(len(corpus), np.float32)
        holders: dict[Word, Array] = {}
        for word, weight in query.weights.items():
            if (found := self._word_scores(corpus, word, sources[word])) is None:
                continue
            total[slice(None) if context else found.positions] += weight * found.scores
            series_total += weight * found.series_scores
            boost[found.labelled] = LABEL_BOOST
            held = found.positions.compress(found.holds_prefix if query.prefixes_suffice else found.holds_stem)
            holders[word] = held if len(held) or word in query.joined else inflections(word, sources[word], len(corpus))

        if context:
            total += context.strength * series_total.take(context.series)
            total *= context.prior
        if query.asks_for_time:
            boost *= 1 + np.float32(TIME_BOOST - 1) * corpus.tells_time
        total *= boost
        total *= _satisfying(query, holders, len(corpus))
        return total

    def _word_scores(self, corpus: Corpus, word: Word, sources: Sources) -> WordScores | None:
        key = corpus.identity, word
        found: WordScores | None = self._scored.get(key)
        if found is None and (found := score_word(corpus, word, sources)):
            self._scored.put(key, found)
        return found


def best(scores: Array, count: int) -> list[int]:
    """The positions of the highest positive scores. Of equal scores, the earlier comes first."""
    # The winners score at least as much as the winners of a sample, which rules out nearly everything else.
    sample = np.sort(scores[::_SAMPLE_STRIDE])
    lowest = sample[-count] if len(sample) >= count else 0
    found = np.flatnonzero(scores >= lowest if lowest > 0 else scores > 0)
    ranked: list[int] = found[np.argsort(-scores[found], kind="stable")[:count]].tolist()
    return ranked


def _satisfying(query: Query, holders: Mapping[Word, Array], size: int) -> Array:
    satisfied = np.zeros(size, bool)
    for first, *others in query.clauses:
        if first in holders and all(word in holders for word in others):
            positions = holders[first]
            for word in others:
                positions = positions[np.isin(positions, holders[word], kind="table")]
            satisfied[positions] = True
    return satisfied
