"""A segment as bytes: a head that every search needs, and blocks of postings that a search reads when it needs them."""

import zlib
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import chain, pairwise

import msgspec
import numpy as np

from memhold.search.analysis.documents import TRAITS
from memhold.search.arrays import Array
from memhold.search.index.segment import UNKNOWN_TIME, Postings, Roster, Segment

# Before compression. A block then stays under DynamoDB's 4 KB read unit.
BLOCK_BYTES = 7_000
# Postings up to this size go into the head: reading them whole costs less than a few blocks, and so does writing.
INLINE_BYTES = 48_000
_COMPRESSION = 3


@dataclass(frozen=True, slots=True)
class Head:
    roster: Roster
    first_terms: list[str]  # of each block
    postings: Postings | None  # where there are no blocks

    @property
    def nbytes(self) -> int:
        return self.roster.nbytes + (self.postings.nbytes if self.postings else 70 * len(self.first_terms))

    def blocks_between(self, low: str, high: str) -> range:
        return range(max(bisect_right(self.first_terms, low) - 1, 0), bisect_left(self.first_terms, high))


def encode(segment: Segment) -> tuple[Head, bytes, list[bytes]]:
    """Return the head, the head's bytes and the blocks."""
    roster, postings = segment.roster, segment.postings
    term_sizes = np.fromiter(map(len, postings.terms), np.int64, len(postings.terms)) + 3
    ends = np.cumsum(term_sizes + 3 * np.diff(postings.starts))
    if not len(ends) or ends[-1] <= INLINE_BYTES:
        head, blocks = Head(roster, [], postings), []
    else:
        firsts = [0, *(np.flatnonzero(np.diff(ends // BLOCK_BYTES)) + 1).tolist()]
        head = Head(roster, [postings.terms[first] for first in firsts], None)
        blocks = [_pack(_fields(postings.part(*span))) for span in pairwise([*firsts, len(ends)])]
    inline = _fields(head.postings) if head.postings else []
    fields = [_lines(roster.keys), _planes(roster.traits), _lines(head.first_terms), *inline]
    return head, _pack([*fields, _planes(roster.times), msgspec.msgpack.encode(roster.facets)]), blocks


def decode_head(data: bytes) -> Head:
    lines, traits, first_terms, *inline = _unpack(data)
    keys = _from_lines(lines)
    times, facets = np.full(len(keys), UNKNOWN_TIME, np.int64), [b""] * len(keys)
    # Postings take four fields. Format version 1 ends after them.
    if len(inline) % 4:
        shared: dict[bytes, bytes] = {}
        facets = [shared.setdefault(each, each) for each in msgspec.msgpack.decode(inline.pop(), type=list[bytes])]
        times = _from_planes(inline.pop(), np.dtype("<i8"))
    roster = Roster(keys, _from_planes(traits, TRAITS), times, facets)
    return Head(roster, _from_lines(first_terms), _from_fields(inline) if inline else None)


def decode_block(data: bytes) -> Postings:
    return _from_fields(_unpack(data))


def join_blocks(blocks: list[Postings]) -> Postings:
    sizes = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
    return Postings(
        list(chain.from_iterable(block.terms for block in blocks)),
        np.cumsum(sizes),
        np.concatenate([block.documents for block in blocks]),
        np.concatenate([block.counts for block in blocks]),
    )


def _fields(postings: Postings) -> list[bytes]:
    # Gaps between document numbers compress well. They wrap around at each new term, and the running sum wraps back.
    gaps = postings.documents.astype("<u2")
    gaps[1:] -= postings.documents[:-1]
    sizes = np.diff(postings.starts).astype("<u2")
    return [_lines(postings.terms), _planes(sizes), _planes(gaps), postings.counts.tobytes()]


def _from_fields(fields: list[bytes]) -> Postings:
    terms, sizes, gaps, counts = fields
    starts = np.zeros(len(sizes) // 2 + 1, np.int64)
    _from_planes(sizes, np.dtype("<u2")).cumsum(out=starts[1:])
    documents = _from_planes(gaps, np.dtype("<u2")).cumsum(dtype=np.uint16)
    return Postings(_from_lines(terms), starts, documents, np.frombuffer(counts, np.uint8))


def _planes(values: Array) -> bytes:
    """All first bytes, then all second bytes, and so on: the high bytes are mostly zero, and compress to nothing."""
    return values.view(np.uint8).reshape(len(values), values.itemsize).T.tobytes()


def _from_planes(data: bytes, dtype: np.dtype[np.generic]) -> Array:
    return np.frombuffer(data, np.uint8).reshape(dtype.itemsize, -1).T.flatten().view(dtype)


def _lines(strings: list[str]) -> bytes:
    return "\n".join(strings).encode()


def _from_lines(data: bytes) -> list[str]:
    return data.decode().split("\n") if data else []


def _pack(fields: list[bytes]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(fields), _COMPRESSION)


def _unpack(data: bytes) -> list[bytes]:
    return msgspec.msgpack.decode(zlib.decompress(data), type=list[bytes])
