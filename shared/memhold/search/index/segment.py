"""A segment: an immutable inverted index of some entries. Of several segments that hold a path, the newest counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from memhold.search.analysis.documents import TRAITS, Analysed, Flag
from memhold.search.arrays import Array

UNKNOWN_TIME = -1
_STRING_OVERHEAD = 60
_RAW_TRAITS = np.dtype((np.void, TRAITS.itemsize))


@dataclass(frozen=True)
class Roster:
    """The documents of a segment, in key order. A document's number is its place here."""

    keys: list[str]
    traits: Array
    # What filters test. A time is UNKNOWN_TIME in a segment of format version 1. Facets are MessagePack, or empty.
    times: Array
    facets: list[bytes]

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def deleted(self) -> Array:
        return flagged(self.traits, Flag.DELETED)

    @cached_property
    def nbytes(self) -> int:
        # With room for `distinct_facets`.
        facets = sum(5 * len(each) + 300 for each in set(self.facets)) + 16 * len(self)
        return self.traits.nbytes + self.times.nbytes + _strings_size(self.keys) + facets

    @cached_property
    def distinct_facets(self) -> tuple[list[dict[str, Any]], Array]:
        """Each of them once, and for each document the number of its own."""
        numbers = {each: number for number, each in enumerate(dict.fromkeys(self.facets))}
        decoded: list[dict[str, Any]] = [msgspec.msgpack.decode(each) if each else {} for each in numbers]
        return decoded, np.fromiter(map(numbers.__getitem__, self.facets), np.intp, len(self))


@dataclass(frozen=True)
class Postings:
    """Sorted terms. Those of term `i` are `documents[starts[i]:starts[i + 1]]`, with `counts` alongside."""

    terms: list[str]
    starts: Array
    documents: Array
    counts: Array

    @cached_property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.documents.nbytes + self.counts.nbytes + _strings_size(self.terms)

    def part(self, first: int, end: int) -> "Postings":
        low, high = self.starts[first], self.starts[end]
        starts = self.starts[first : end + 1] - low
        return Postings(self.terms[first:end], starts, self.documents[low:high], self.counts[low:high])


@dataclass(frozen=True)
class Segment:
    roster: Roster
    postings: Postings
    # One int8 row a document, all zero where it is not embedded yet. None in keyword-only search.
    vectors: Array | None = None

    @property
    def nbytes(self) -> int:
        return self.roster.nbytes + self.postings.nbytes + (0 if self.vectors is None else self.vectors.nbytes)

    @cached_property
    def weight(self) -> int:
        """Roughly what it costs to merge, in postings."""
        documents = 16 * len(self.roster) + sum(map(len, self.roster.facets)) // 8
        return len(self.postings.documents) + 4 * len(self.postings.terms) + documents


def flagged(traits: Array, flag: Flag) -> Array:
    marked: Array = (traits["flags"] & flag.value) != 0
    return marked


def join_traits(parts: Sequence[Array]) -> Array:
    # As plain bytes: numpy would copy records one field at a time.
    return np.concatenate([part.view(_RAW_TRAITS) for part in parts]).view(TRAITS)


def build(documents: Sequence[Analysed], vectors: Array | None = None) -> Segment:
    """Invert documents whose keys are distinct."""
    order = sorted(range(len(documents)), key=lambda number: documents[number].key)
    documents = [documents[number] for number in order]
    terms, term_numbers = _number_terms([document.counts for document in documents])
    numbers = np.arange(len(documents), dtype=np.uint16).repeat([len(document.counts) for document in documents])
    counts = np.fromiter(chain.from_iterable(document.counts.values() for document in documents), np.uint8)
    return Segment(
        Roster(
            [document.key for document in documents],
            np.array([document.traits for document in documents], TRAITS),
            np.array([document.time for document in documents], np.int64),
            [document.facets for document in documents],
        ),
        _invert(terms, term_numbers, numbers, counts),
        None if vectors is None else vectors[order],
    )


def merge(segments: Sequence[Segment], drop: Array | None = None) -> Segment:
    """Join segments, given oldest first. `drop` marks more documents to leave out, across all of them in order."""
    keys, rows = newest([segment.roster for segment in segments])
    if drop is not None:
        keys, rows = keys[~drop[rows]], rows[~drop[rows]]
    sizes = [len(segment.roster) for segment in segments]
    renumbered = np.full(sum(sizes), -1, np.int32)
    renumbered[rows] = np.arange(len(rows))

    parts = [segment.postings for segment in segments]
    terms, term_numbers = _number_terms([part.terms for part in parts])
    term_numbers = term_numbers.repeat(np.concatenate([np.diff(part.starts) for part in parts]))
    tables = np.split(renumbered, np.cumsum(sizes[:-1], dtype=int))
    numbers = np.concatenate([table[part.documents] for table, part in zip(tables, parts, strict=True)])
    counts = np.concatenate([part.counts for part in parts])
    kept = numbers >= 0
    facets = [*chain.from_iterable(segment.roster.facets for segment in segments)]
    return Segment(
        Roster(
            keys.tolist(),
            join_traits([segment.roster.traits for segment in segments]).take(rows),
            np.concatenate([segment.roster.times for segment in segments]).take(rows),
            [facets[row] for row in rows.tolist()],
        ),
        _invert(terms, term_numbers[kept], numbers[kept].astype(np.uint16), counts[kept]),
        _merge_vectors(segments, rows),
    )


def newest(rosters: Sequence[Roster]) -> tuple[Array, Array]:
    """Every key in order, and the row of its newest document, counting rows across all the rosters."""
    row_of = {key: row for row, key in enumerate(chain.from_iterable(roster.keys for roster in rosters))}
    keys = sorted(row_of)
    return np.array(keys, object), np.fromiter(map(row_of.__getitem__, keys), np.intp, len(keys))


def _merge_vectors(segments: Sequence[Segment], rows: Array) -> Array | None:
    width = max((segment.vectors.shape[1] for segment in segments if segment.vectors is not None), default=0)
    if not width:
        return None
    blocks = [
        np.zeros((len(part.roster), width), np.int8) if part.vectors is None else part.vectors for part in segments
    ]
    merged: Array = np.concatenate(blocks)[rows]
    return merged


def _number_terms(groups: Sequence[Iterable[str]]) -> tuple[list[str], Array]:
    terms = sorted(dict.fromkeys(chain.from_iterable(groups)))
    number_of = dict(zip(terms, range(len(terms)), strict=True))
    return terms, np.fromiter(map(number_of.__getitem__, chain.from_iterable(groups)), np.int32)


def _invert(terms: list[str], term_numbers: Array, documents: Array, counts: Array) -> Postings:
    sizes = np.bincount(term_numbers, minlength=len(terms))
    if not sizes.all():
        terms = [term for term, size in zip(terms, sizes.tolist(), strict=True) if size]
    # One sort of packed integers takes a fraction of the time and memory of an argsort.
    packed = term_numbers.astype(np.int64)
    packed <<= 16
    packed |= documents
    packed <<= 8
    packed |= counts
    packed.sort()
    counts = packed.astype(np.uint8)
    packed >>= 8
    return Postings(terms, np.concatenate(([0], np.cumsum(sizes[sizes > 0]))), packed.astype(np.uint16), counts)


def _strings_size(strings: list[str]) -> int:
    return sum(map(len, strings)) + _STRING_OVERHEAD * len(strings)
