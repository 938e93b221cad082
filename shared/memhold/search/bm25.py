"""Scores the entries of a corpus for one word: BM25F, at four degrees of closeness to it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from memhold.search.context import Context
from memhold.search.corpus import Corpus
from memhold.search.documents import IN_LABEL, MAX_COUNT
from memhold.search.query import Word
from memhold.search.segment import Array, Postings

K1, B = 0.9, 0.6
# The weights of the exact word, its stem, and the stem's first five and four letters. Each includes those before it.
CLOSENESS = (0.2, 0.35, 0.25, 0.2)
STEM, LONG_PREFIX = 1, 2
SERIES_K1, SERIES_B, SERIES_WEIGHT = 1.2, 0.75, 0.6

# The closeness of the terms between each of a word's eight bounds and the next.
_DEGREES = [3, 2, 1, 0, 1, 2, 3]
# The arrays' own headers, which for a rare word outweigh its numbers.
_OBJECTS_BYTES = 1000

# Postings that may hold a word, each with the positions of its segment's documents.
Sources = Sequence[tuple[Postings, Array]]


@dataclass(frozen=True, slots=True)
class WordScores:
    positions: Array  # of the entries that hold the word or something close to it
    scores: Array  # for each of those, or with context for every entry
    series_scores: Array
    holds_stem: Array  # for each of those
    holds_prefix: Array
    labelled: Array  # the positions whose label holds the word

    @property
    def nbytes(self) -> int:
        return _OBJECTS_BYTES + self.scores.nbytes + self.series_scores.nbytes + 2 * self.positions.nbytes


@dataclass(frozen=True, slots=True)
class _Matches:
    """The live entries that hold a word, or something close to it."""

    positions: Array
    counts: Array  # a row for each degree of closeness
    labelled: Array  # the positions whose label holds the word


def score_word(corpus: Corpus, word: Word, sources: Sources) -> WordScores | None:
    matches = _find(word, sources, len(corpus))
    if matches is None:
        return None
    positions, counts = matches.positions, matches.counts
    scores = _bm25(counts, CLOSENESS, corpus.relative_lengths.take(positions), len(corpus), K1, B)
    series_scores = np.empty(0, np.float32)
    if context := corpus.context:
        own = np.zeros(len(corpus), np.float32)
        own[positions] = scores
        scores, series_scores = context.spread(own), _series_scores(context, matches)
    return WordScores(positions, scores, series_scores, counts[STEM] > 0, counts[LONG_PREFIX] > 0, matches.labelled)


def _find(word: Word, sources: Sources, size: int) -> _Matches | None:
    found, stored = [], []
    run_lengths: list[int] = []
    for postings, positions in sources:
        terms = postings.terms
        low, high = bisect_left(terms, word.bounds[0]), bisect_left(terms, word.bounds[-1])
        if low < high:
            edges = postings.starts.take([bisect_left(terms, bound, low, high) for bound in word.bounds]).tolist()
            found.append(positions.take(postings.documents[edges[0] : edges[-1]]))
            stored.append(postings.counts[edges[0] : edges[-1]])
            run_lengths += map(int.__sub__, edges[1:], edges)
    if not found:
        return None
    where, values = np.concatenate(found), np.concatenate(stored)
    degrees = np.array(_DEGREES * len(found)).repeat(run_lengths)

    seen = np.zeros(size + 1, bool)
    seen[where] = True
    live = seen[:size].nonzero()[0]
    width = len(live) + 1  # the last column collects the dead
    column = np.empty(size + 1, np.intp)
    column[live], column[size] = np.arange(len(live)), len(live)
    sums = np.bincount(degrees * width + column.take(where), values & MAX_COUNT, len(CLOSENESS) * width)
    counts = sums.reshape(-1, width)[:, :-1].astype(np.float32)
    for closer, wider in pairwise(counts):
        wider += closer
    labelled = where.compress((values >= IN_LABEL) & (degrees <= STEM) & (where < size))
    return _Matches(live, counts, labelled)


def _bm25(counts: Array, weights: Sequence[float], relative_lengths: Array, size: int, k1: float, b: float) -> Array:
    """The weighted sum of each row's BM25."""
    idfs = [math.log((size + 1) / (np.count_nonzero(row) + 0.5)) for row in counts != 0]
    factors = np.array([(k1 + 1) * weight * idf for weight, idf in zip(weights, idfs, strict=True)], np.float32)
    # Not `@`: BLAS starts threads for long rows, and they spin while other requests wait.
    scores: Array = np.einsum("r,re->e", factors, counts / (counts + (k1 * (1 - b) + k1 * b * relative_lengths)))
    return scores


def _series_scores(context: Context, matches: _Matches) -> Array:
    """Score each series as if it were one long entry."""
    size = len(context.series_lengths)
    counts = np.bincount(context.series.take(matches.positions), matches.counts[STEM], size)
    return _bm25(counts[None], [SERIES_WEIGHT], context.series_lengths, size, SERIES_K1, SERIES_B)


def inflections(word: Word, sources: Sources, size: int) -> Array:
    """For a word whose stem no entry holds: the entries that hold it with a longer or shorter ending."""
    found = [np.empty(0, np.intp)]
    for postings, positions in sources:
        for number in range(bisect_left(postings.terms, word.bounds[0]), bisect_left(postings.terms, word.bounds[-1])):
            if word.may_inflect_to(postings.terms[number]):
                found.append(positions[postings.documents[postings.starts[number] : postings.starts[number + 1]]])
    where: Array = np.unique(np.concatenate(found))
    return where[where < size]
