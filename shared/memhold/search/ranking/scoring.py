"""Adds up the scores of a query's words, and picks the winners."""

import math
from collections.abc import Mapping

import numpy as np

from memhold.search.analysis.query import Query, Word
from memhold.search.arrays import Array
from memhold.search.ranking.bm25 import score_matches
from memhold.search.ranking.corpus import Corpus
from memhold.search.ranking.matches import LONG_PREFIX, STEM, WordPostings, find_matches, inflections

LABEL_BOOST = 1.5
TIME_BOOST = 1.4
# In a scope of two texts every word looks common, so rarity is judged as if the scope had this many more.
_LEAST_SIZE = 30


def score_entries(corpus: Corpus, query: Query, sources: Mapping[Word, WordPostings]) -> tuple[Array, float]:
    """Return each entry's score, which is 0 unless it holds one of the query's clauses, and the query's coverage."""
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
    return total, _coverage(query, holders, size)


def best(scores: Array, count: int) -> list[int]:
    """The positions of the highest positive scores. Of equal scores, the earlier comes first."""
    lowest = np.partition(scores, -count)[-count] if len(scores) > count else 0
    found = (scores >= lowest if lowest > 0 else scores > 0).nonzero()[0]
    ranked: list[int] = found.take((-scores.take(found)).argsort(kind="stable")[:count]).tolist()
    return ranked


def _coverage(query: Query, holders: Mapping[Word, Array], size: int) -> float:
    """The largest share of the query's words that one entry holds, each weighed by its rarity."""
    held, whole = np.zeros(size, np.float32), 0.0
    for word, weight in query.weights.items():
        positions = holders.get(word)
        count = 0 if positions is None else len(positions)
        whole += (rarity := weight * math.log((size + _LEAST_SIZE) / (count + 0.5)))
        if count:
            held[positions] += rarity
    return min(float(held.max()) / whole, 1) if whole > 0 else 0


def _satisfying(query: Query, holders: Mapping[Word, Array], size: int) -> Array:
    satisfied = np.zeros(size, bool)
    for first, *others in query.clauses:
        if first in holders and all(word in holders for word in others):
            positions = holders[first]
            for word in others:
                positions = positions[np.isin(positions, holders[word], kind="table")]
            satisfied[positions] = True
    return satisfied
