"""Lets the turns of a conversation borrow words from their neighbours.

"Yes, last Tuesday" answers the turn before it, and shares no word with a question about it. Between unrelated notes
the same borrowing only adds noise, so it needs evidence: short, numbered entries in one folder, which share rare
words with their neighbours far more often than chance would have it.
"""

import math
from dataclasses import dataclass

import numpy as np

from memhold.search.analysis.documents import Flag
from memhold.search.arrays import Array
from memhold.search.index.segment import flagged

# The share of a word's score that passes to the entry so many places on.
SHARES = {1: 0.65, 2: 0.5, -1: 0.55, -2: 0.4}
SHARE_TO_AN_ANSWER = 0.9
QUESTION_PENALTY = 0.1
# How many times more alike than chance neighbours must be: no context up to the first, all of it from the second.
LIKENESS = (1.2, 2.2)
# The same for the share of a series that is short. Whole paragraphs stand alone, even on one subject.
SHORT_SHARE = (0.3, 0.7)
RARE_SHARE = 0.05
MOST_PAIRS_COMPARED = 4096

_REACH = max(map(abs, SHARES))
# As a column, the place of each row of `Context.shares` in a window that starts _REACH before the entry.
_STEPS = np.arange(2 * _REACH + 1)[:, None]


@dataclass(frozen=True, slots=True)
class Context:
    strength: Array  # for each entry, from 0 to 1
    series: Array  # for each entry, the number of its series
    series_lengths: Array  # relative to their mean
    shares: Array  # a row for each distance from -_REACH to _REACH: what each entry passes that far, or keeps
    prior: Array

    def spread(self, scores: Array, positions: Array, rows: Array | int = 0, row_count: int = 1) -> Array:
        """Give each entry the best of its own score and its shares of its neighbours'.

        Each score is of one position in one row, and each row, such as a query's word, is spread by itself.
        """
        size = len(self.series)
        # What passes over the end of a row is a share of 0, so it needs only somewhere to land.
        best = np.zeros(row_count * size + 2 * _REACH, np.float32)
        passed = self.shares.take(positions, axis=1)
        passed *= scores
        np.maximum.at(best, (rows * size + positions + _STEPS).ravel(), passed.ravel())
        return best[_REACH:-_REACH].reshape(row_count, size)


def find_context(traits: Array) -> Context | None:
    # A field of records is slow to compare in place.
    folders = traits["series"].copy()
    follows = (folders[1:] == folders[:-1]) & (folders[1:] != 0)
    evidence = _ramp(_likeness(traits["sketch"], follows), *LIKENESS) if follows.any() else 0
    if not evidence:
        return None
    edges = np.concatenate(([True], ~follows, [True])).nonzero()[0]
    starts, sizes = edges[:-1], edges[1:] - edges[:-1]
    short = np.add.reduceat(flagged(traits, Flag.SHORT), starts, dtype=np.int32) / sizes
    strength = (evidence * _ramp(short, *SHORT_SHARE) * (sizes > 1)).astype(np.float32).repeat(sizes)
    if not strength.any():
        return None

    lengths = np.add.reduceat(traits["length"], starts, dtype=np.int64)
    shares = _shares(strength, follows)
    shares[_REACH + 1][flagged(traits, Flag.ASKS)] *= SHARE_TO_AN_ANSWER / SHARES[1]
    prior = 1 - QUESTION_PENALTY * strength * flagged(traits, Flag.ENDS_ASKING)
    return Context(strength, np.arange(len(sizes)).repeat(sizes), lengths / lengths.mean(), shares, prior)


def _shares(strength: Array, follows: Array) -> Array:
    shares = np.zeros((len(_STEPS), len(strength)), np.float32)
    shares[_REACH] = 1
    # For each pair of entries at this distance: their series' strength, or 0 if they are not in the same one.
    linked = strength
    for distance in range(1, _REACH + 1):
        linked = linked[:-1] * follows[distance - 1 :]
        shares[_REACH + distance, :-distance] = SHARES[distance] * linked
        shares[_REACH - distance, distance:] = SHARES[-distance] * linked
    return shares


def _likeness(sketches: Array, follows: Array) -> float:
    """How many times more rare words neighbours share than random pairs do, less two standard deviations."""
    hashes = np.ascontiguousarray(sketches.T)
    has_sketch = hashes[0] != 0
    pairs = (follows & has_sketch[1:] & has_sketch[:-1]).nonzero()[0]
    if not len(pairs):
        return 0
    pairs = pairs[:: math.ceil(len(pairs) / MOST_PAIRS_COMPARED)]
    sketched = np.count_nonzero(has_sketch)
    most_holders = max(4, RARE_SHARE * sketched)
    holders = np.bincount(hashes.ravel())
    holders[0] = 0

    earlier, later = hashes.take(pairs, axis=1), hashes.take(pairs + 1, axis=1)
    in_both = (later == earlier[:, None]).any(axis=0) & (later != 0)
    shared = np.count_nonzero(holders.take(later[in_both]) <= most_holders)
    repeated = holders.compress(holders > 1)
    rare = repeated.compress(repeated <= most_holders)
    by_chance = len(pairs) * float(rare @ (rare - 1)) / (sketched * (sketched - 1))
    return float((shared - 2 * math.sqrt(shared)) / (by_chance + 1))


def _ramp(value: float | Array, low: float, high: float) -> Array:
    return np.asarray(np.clip((value - low) / (high - low), 0, 1))
