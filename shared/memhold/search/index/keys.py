"""Rows of the index table. A space has one partition: its manifest, then the rows of each segment."""

from enum import StrEnum
from functools import lru_cache

from memhold.search.index.manifest import SegmentInfo
from memhold.storage.space import Space
from memhold.storage.table.base import Key, new_id

SEGMENTS = "s#"


class Part(StrEnum):
    HEAD = "h"
    BLOCK = "b"
    VECTORS = "v"


def index_partition(space: Space) -> str:
    return space.id


def space_of(key: Key) -> Space:
    return Space.from_id(key.partition)


def manifest_key(space: Space) -> Key:
    return Key(index_partition(space), "manifest")


def new_segment_id(epoch: int) -> str:
    return f"{epoch}.{new_id()}"


def epoch_of(segment_id: str) -> int:
    return int(segment_id.partition(".")[0])


def segment_prefix(segment_id: str) -> str:
    return f"{SEGMENTS}{segment_id}#"


def segment_of(key: Key) -> str:
    return key.sort.split("#")[1]


# Each search asks for the keys of the same few blocks again.
@lru_cache(maxsize=4096)
def row_key(space: Space, info: SegmentInfo, part: Part, number: int) -> Key:
    return Key(index_partition(space), f"{segment_prefix(info.id)}{part}{number}")


def row_keys(space: Space, info: SegmentInfo, *parts: Part) -> list[Key]:
    counts = {Part.HEAD: info.head_rows, Part.BLOCK: info.block_rows, Part.VECTORS: info.vector_rows}
    return [row_key(space, info, part, number) for part in parts for number in range(counts[part])]
