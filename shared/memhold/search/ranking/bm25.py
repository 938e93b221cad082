"""Scores matches: BM25F at each degree of closeness, and what an entry gains from its neighbours and its series."""

import numpy as np

from memhold.search.arrays import Array
from memhold.search.ranking.context import Context
from memhold.search.ranking.corpus import Corpus
from memhold.search.ranking.matches import STEM, Matches

K1, B = 0.9, 0.6
# The weights of the exact word, its stem, and the stem's first five and four letters.
CLOSENESS = (0.2, 0.35, 0.25, 0.2)
SERIES_K1, SERIES_B, SERIES_WEIGHT = 1.2, 0.75, 0.6

_DEGREE_FACTORS = (K1 + 1) * np.array(CLOSENESS)[:, None]


def score_matches(corpus: Corpus, matches: Matches, weights: Array) -> Array:
    """Return each entry's score for these words, which have these weights."""
    size = len(corpus)
    factors = (_DEGREE_FACTORS * weights * _idf(matches.frequencies, size)).astype(np.float32)
    by_degree = _saturated(matches.counts, corpus.relative_lengths.take(matches.positions), K1, B)
    by_degree *= factors.take(matches.word_numbers, axis=1)
    scores = np.add.reduce(by_degree)
    if (context := corpus.context) is None:
        return np.bincount(matches.positions, scores, size).astype(np.float32)
    total: Array = np.add.reduce(context.spread(scores, matches.positions, matches.word_numbers, len(weights)))
    total += context.strength * _series_scores(context, matches, weights).take(context.series)
    total *= context.prior
    return total


def _series_scores(context: Context, matches: Matches, weights: Array) -> Array:
    """Score each series as if it were one long entry."""
    size = len(context.series_lengths)
    cells = matches.word_numbers * size + context.series.take(matches.positions)
    counts = np.bincount(cells, matches.counts[STEM], len(weights) * size).reshape(-1, size)
    factors = (SERIES_K1 + 1) * SERIES_WEIGHT * weights * _idf(np.add.reduce(counts > 0, axis=1), size)
    # Not `@`: BLAS starts threads for long rows, and they spin while other requests wait.
    scores: Array = np.add.reduce(factors[:, None] * _saturated(counts, context.series_lengths, SERIES_K1, SERIES_B))
    return scores.astype(np.float32)


def _idf(frequencies: Array, size: int) -> Array:
    idf: Array = np.log((size + 1) / (frequencies + 0.5))
    return idf


def _saturated(counts: Array, relative_lengths: Array, k1: float, b: float) -> Array:
    saturated: Array = counts / (counts + (k1 * (1 - b) + k1 * b * relative_lengths))
    return saturated
