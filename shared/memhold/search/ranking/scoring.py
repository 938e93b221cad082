"""Adds up the scores of a query's words, and picks the winners."""

from collections.abc import Mapping

import numpy as np

from memhold.search.analysis.query import Query, Word
from memhold.search.arrays import Array
from memhold.search.ranking.bm25 import score_matches
from memhold.search.ranking.corpus import Corpus
from memhold.search.ranking.matches import LONG_PREFIX, STEM, Sources, find_matches, inflections

LABEL_BOOST = 1.5
TIME_BOOST = 1.4


def score_entries(corpus: Corpus, query: Query, sources: Mapping[Word, Sources]) -> Array:
    """Return each entry's score, which is 0 unless it holds one of the query's clauses."""
    size = len(corpus)
    total = np.zeros(size, np.float32)
    labelled = np.zeros(size, bool)
    holders: dict[Word, Array] = {}
    for matches in find_matches(sources, size):
        total += score_matches(corpus, matches, np.array([query.weights[word] for word in matches.words]))
        labelled[matches.labelled] = True
        for word, held in matches.holders(LONG_PREFIX if query.prefixes_suffice else STEM):
            holders[word] = held if len(held) or word in query.joined else inflections(word, sources[word], size)

    total[labelled] *= LABEL_BOOST
    if query.asks_for_time:
        total[corpus.telling_time] *= TIME_BOOST
    total *= _satisfying(query, holders, size)
    return total


def best(scores: Array, count: int) -> list[int]:
    """The positions of the highest positive scores. Of equal scores, the earlier comes first."""
    lowest = np.partition(scores, -count)[-count] if len(scores) > count else 0
    found = (scores >= lowest if lowest > 0 else scores > 0).nonzero()[0]
    ranked: list[int] = found.take((-scores.take(found)).argsort(kind="stable")[:count]).tolist()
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
