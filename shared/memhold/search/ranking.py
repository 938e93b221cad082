"""Scores the entries of a corpus against a query: BM25F, at four degrees of closeness to each word."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from memhold.search.context import Context
from memhold.search.corpus import Corpus
from memhold.search.documents import IN_LABEL, MAX_COUNT
from memhold.search.query import Query, Word
from memhold.search.segment import Array, Postings

K1, B = 0.9, 0.6
# The weights of the exact word, its stem, and the stem's first five and four letters. Each includes those before it.
CLOSENESS = (0.2, 0.35, 0.25, 0.2)
STEM, LONG_PREFIX = 1, 2
SERIES_K1, SERIES_B, SERIES_WEIGHT = 1.2, 0.75, 0.6
LABEL_BOOST = 1.5
TIME_BOOST = 1.4

# The closeness of the terms between each of a word's eight bounds and the next.
_DEGREES = [3, 2, 1, 0, 1, 2, 3]
_RUNNING_SUM = np.tri(len(CLOSENESS), dtype=np.float32)
_SAMPLE_STRIDE = 17

# Postings that may hold a word, each with the positions of its segment's documents.
Sources = Sequence[tuple[Postings, Array]]


@dataclass(frozen=True, slots=True)
class _Matches:
    """The live entries that hold a word, or something close to it."""

    positions: Array
    counts: Array  # a row for each degree of closeness
    labelled: Array  # the positions whose label holds the word


def keyword_scores(corpus: Corpus, query: Query, sources: Mapping[Word, Sources]) -> Array:
    """Return each entry's score, which is 0 unless it holds one of the query's clauses."""
    context = corpus.context
    total = np.zeros(len(corpus), np.float32)
    series_total = np.zeros(len(context.series_lengths) if context else 0, np.float32)
    boost = np.ones(len(corpus), np.float32)
    holders: dict[Word, Array] = {}
    for word, weight in query.weights.items():
        matches = _find(word, sources[word], len(corpus))
        if matches is None:
            continue
        positions, counts = matches.positions, matches.counts
        scores = weight * _bm25(counts, CLOSENESS, corpus.relative_lengths.take(positions), len(corpus), K1, B)
        if context:
            own = np.zeros(len(corpus), np.float32)
            own[positions] = scores
            total += context.spread(own)
            series_total += weight * _series_scores(context, matches)
        else:
            total[positions] += scores
        boost[matches.labelled] = LABEL_BOOST
        held = positions.compress(counts[LONG_PREFIX if query.prefixes_suffice else STEM] > 0)
        holders[word] = held if len(held) or word in query.joined else _inflections(word, sources[word], len(corpus))

    if context:
        total += context.strength * series_total.take(context.series)
        total *= context.prior
    if query.asks_for_time:
        boost *= 1 + np.float32(TIME_BOOST - 1) * corpus.tells_time
    total *= boost
    total *= _satisfying(query, holders, len(corpus))
    return total


def best(scores: Array, count: int) -> list[int]:
    """The positions of the highest positive scores. Of equal scores, the earlier comes first."""
    # The winners score at least as much as the winners of a sample, which rules out nearly everything else.
    sample = np.sort(scores[::_SAMPLE_STRIDE])
    lowest = sample[-count] if len(sample) >= count else 0
    found = np.flatnonzero(scores >= lowest if lowest > 0 else scores > 0)
    ranked: list[int] = found[np.argsort(-scores[found], kind="stable")[:count]].tolist()
    return ranked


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
    counts = np.bincount(degrees * width + column.take(where), values & MAX_COUNT, len(CLOSENESS) * width)
    labelled = where.compress((values >= IN_LABEL) & (degrees <= STEM) & (where < size))
    return _Matches(live, _RUNNING_SUM @ counts.reshape(-1, width)[:, :-1].astype(np.float32), labelled)


def _bm25(counts: Array, weights: Sequence[float], relative_lengths: Array, size: int, k1: float, b: float) -> Array:
    """The weighted sum of each row's BM25."""
    idfs = [math.log((size + 1) / (np.count_nonzero(row != 0) + 0.5)) for row in counts]
    factors = np.array([(k1 + 1) * weight * idf for weight, idf in zip(weights, idfs, strict=True)], np.float32)
    scores: Array = factors @ (counts / (counts + (k1 * (1 - b) + k1 * b * relative_lengths)))
    return scores


def _series_scores(context: Context, matches: _Matches) -> Array:
    """Score each series as if it were one long entry."""
    size = len(context.series_lengths)
    counts = np.bincount(context.series.take(matches.positions), matches.counts[STEM], size)
    return _bm25(counts[None], [SERIES_WEIGHT], context.series_lengths, size, SERIES_K1, SERIES_B)


def _inflections(word: Word, sources: Sources, size: int) -> Array:
    """For a word whose stem no entry holds: the entries that hold it with a longer or shorter ending."""
    found = [np.empty(0, np.intp)]
    for postings, positions in sources:
        for number in range(bisect_left(postings.terms, word.bounds[0]), bisect_left(postings.terms, word.bounds[-1])):
            if word.may_inflect_to(postings.terms[number]):
                found.append(positions[postings.documents[postings.starts[number] : postings.starts[number + 1]]])
    where: Array = np.unique(np.concatenate(found))
    return where[where < size]


def _satisfying(query: Query, holders: Mapping[Word, Array], size: int) -> Array:
    satisfied = np.zeros(size, bool)
    for first, *others in query.clauses:
        if first in holders and all(word in holders for word in others):
            positions = holders[first]
            for word in others:
                positions = positions[np.isin(positions, holders[word], kind="table")]
            satisfied[positions] = True
    return satisfied
