"""The list of a space's segments, and the rule for which of them to merge. It holds no text."""

from collections.abc import Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

# A segment absorbs the one before it unless that is more than this many times its weight. So sizes about
# double from newest to oldest. A higher ratio leaves a search fewer segments to read, and costs more write units.
MERGE_RATIO = 1.4
# The indexer merges this much as it goes. A job does the larger merges, up to a size that bounds its time and memory.
QUICK_MERGE_WEIGHT = 150_000
MAX_MERGE_WEIGHT = 1_600_000
MAX_DOCUMENTS = 0xFFFF  # a posting holds its document's number in 16 bits


class SegmentInfo(msgspec.Struct, frozen=True, array_like=True):
    id: str
    edition: int
    documents: int
    weight: int
    head_rows: int
    block_rows: int
    vector_rows: int
    # Which embedding model made the vectors, and how many documents have none.
    model: str
    unembedded: int

    def has_vectors(self, model: str) -> bool:
        return self.model == model and self.vector_rows > 0


class Manifest(msgspec.Struct, frozen=True, array_like=True):
    segments: tuple[SegmentInfo, ...] = ()  # oldest first
    # Counts the indexer's commits. Merges leave it alone, since they change no entry's text.
    flushes: int = 0
    # A segment can be committed only in the epoch that it was written in. One from an earlier epoch that is not
    # listed never will be, so it can be deleted without asking any clock.
    epoch: int = 0
    # Each reindex starts an edition, and drops the earlier ones when it has covered every entry.
    edition: int = 0
    # So many of the oldest segments are reserved for the upkeep job, which the indexer would otherwise keep overtaking.
    sealed: int = 0
    scrubbing: bool = False
    # False until the indexer's first commit, and after a reset. Then no entry counts as indexed.
    is_built: bool = True

    def lacks_vectors(self, model: str) -> bool:
        return bool(model) and any(info.model != model or info.unembedded for info in self.segments)

    def replacing(self, old: Sequence[SegmentInfo], new: Sequence[SegmentInfo]) -> Self | None:
        """Put `new` in the place of the run `old`, or at the end. None if that run is no longer there."""
        start = self.segments.index(old[0]) if old and old[0] in self.segments else len(self.segments)
        end = start + len(old)
        if self.segments[start:end] != tuple(old):
            return None
        sealed = max(self.sealed + len(new) - len(old), 0) if start < self.sealed else self.sealed
        return replace(self, segments=(*self.segments[:start], *new, *self.segments[end:]), sealed=sealed)


def absorbed(older: Sequence[SegmentInfo], *, weight: int, documents: int, edition: int, limit: int) -> int:
    """How many of the last of `older` a segment of this size should absorb."""
    for count, previous in enumerate(reversed(older)):
        similar = previous.weight <= MERGE_RATIO * weight and previous.edition == edition
        weight, documents = weight + previous.weight, documents + previous.documents
        if not similar or weight > limit or documents > MAX_DOCUMENTS:
            return count
    return len(older)


def next_merge(segments: Sequence[SegmentInfo]) -> Sequence[SegmentInfo]:
    """The newest run that is due to be merged, if there is one."""
    for end in range(len(segments) - 1, 0, -1):
        last = segments[end]
        count = absorbed(
            segments[:end], weight=last.weight, documents=last.documents, edition=last.edition, limit=MAX_MERGE_WEIGHT
        )
        if count:
            return segments[end - count : end + 1]
    return ()
