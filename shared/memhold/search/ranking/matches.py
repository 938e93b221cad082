"""Finds the entries that hold a query's words, at four degrees of closeness.

A call into numpy costs more than its arithmetic on a usual scope, so words are matched together, not one by one.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from operator import sub

import numpy as np

from memhold.search.analysis.documents import IN_LABEL, MAX_COUNT
from memhold.search.analysis.query import Word
from memhold.search.arrays import Array
from memhold.search.index.segment import Postings

# An entry that holds a word at one degree holds it at the later ones too.
EXACT, STEM, LONG_PREFIX, SHORT_PREFIX = DEGREES = range(4)
# The degree of the terms between each of a word's eight bounds and the next.
_DEGREE_BETWEEN_BOUNDS = [SHORT_PREFIX, LONG_PREFIX, STEM, EXACT, STEM, LONG_PREFIX, SHORT_PREFIX]
# A group of words ends at either of these, which bounds the arrays that a long query is scored in.
_GROUP_POSTINGS, _GROUP_CELLS = 30_000, 1_000_000

# Postings that may hold a word, each with the positions of its segment's documents.
WordPostings = Sequence[tuple[Postings, Array]]


@dataclass(slots=True)
class Matches:
    """A match is one word in one live entry. They are in order of word, then of position."""

    words: list[Word]
    word_numbers: Array  # for each match
    positions: Array  # for each match
    counts: Array  # by degree and match: how often the entry holds the word
    frequencies: Array  # by degree and word: how many entries hold it
    labelled: Array  # the positions whose label holds any of the words

    def holders(self, degree: int) -> Iterator[tuple[Word, Array]]:
        positions = self.positions.compress(self.counts[degree] > 0)
        spans = pairwise(accumulate(self.frequencies[degree].tolist(), initial=0))
        return zip(self.words, [positions[start:end] for start, end in spans], strict=True)


def find_matches(sources: Mapping[Word, WordPostings], size: int) -> Iterator[Matches]:
    """Yield the matches of one group of words after another. A usual query is one group."""
    group = _Group(size)
    for word, its_sources in sources.items():
        group.add(word, its_sources)
        if group.postings >= _GROUP_POSTINGS or len(group.words) * size >= _GROUP_CELLS:
            yield group.matches()
            group = _Group(size)
    if group.words:
        yield group.matches()


@dataclass(slots=True)
class _Group:
    size: int
    words: list[Word] = field(default_factory=list)
    postings: int = 0
    # The words' postings, in pieces.
    positions: list[Array] = field(default_factory=list)
    values: list[Array] = field(default_factory=list)
    # The same postings, as runs of one word and one degree.
    run_words: list[int] = field(default_factory=list)
    run_lengths: list[int] = field(default_factory=list)

    def add(self, word: Word, sources: WordPostings) -> None:
        first, *inner, last = word.bounds
        before = self.postings
        for postings, positions in sources:
            terms = postings.terms
            low, high = bisect_left(terms, first), bisect_left(terms, last)
            if low < high:
                numbers = [low, *[bisect_left(terms, bound, low, high) for bound in inner], high]
                edges = list(map(postings.starts.item, numbers))
                start, end = edges[0], edges[-1]
                self.positions.append(positions.take(postings.documents[start:end]))
                self.values.append(postings.counts[start:end])
                self.run_words += [len(self.words)] * len(_DEGREE_BETWEEN_BOUNDS)
                self.run_lengths += map(sub, edges[1:], edges)
                self.postings += end - start
        if self.postings > before:
            self.words.append(word)

    def matches(self) -> Matches:
        size, width = self.size, len(self.words)
        positions, values = np.concatenate(self.positions), np.concatenate(self.values)
        runs = np.array([self.run_words, _DEGREE_BETWEEN_BOUNDS * len(self.values)])
        words, degrees = runs.repeat(self.run_lengths, axis=1)
        if np.count_nonzero(live := positions < size) < len(live):
            positions, values, words, degrees = positions[live], values[live], words[live], degrees[live]

        cells, match_numbers = np.unique(words * size + positions, return_inverse=True)
        sums = np.bincount(degrees * len(cells) + match_numbers, values & MAX_COUNT, len(DEGREES) * len(cells))
        counts = sums.reshape(len(DEGREES), len(cells)).astype(np.float32)
        for closer, wider in pairwise(counts):
            wider += closer
        word_numbers = cells // size
        closest = np.add.reduce(counts == 0)
        frequencies = np.bincount(closest * width + word_numbers, minlength=len(DEGREES) * width)
        return Matches(
            self.words,
            word_numbers,
            cells - word_numbers * size,
            counts,
            np.add.accumulate(frequencies.reshape(len(DEGREES), width)),
            positions.compress((values >= IN_LABEL) & (degrees <= STEM)),
        )


def inflections(word: Word, sources: WordPostings, size: int) -> Array:
    """For a word whose stem no entry holds: the entries that hold it with a longer or shorter ending."""
    found = [np.empty(0, np.intp)]
    for postings, positions in sources:
        for number in range(bisect_left(postings.terms, word.bounds[0]), bisect_left(postings.terms, word.bounds[-1])):
            if word.may_inflect_to(postings.terms[number]):
                found.append(positions[postings.documents[postings.starts[number] : postings.starts[number + 1]]])
    where: Array = np.concatenate(found)
    return where[where < size]
