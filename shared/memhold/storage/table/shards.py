"""One ordered set spread over several partitions, since a partition takes only 1,000 writes a second."""

import heapq
import zlib
from collections.abc import Iterator

from memhold.storage.table.base import Key, Row, Table

# Part of the stored format.
SHARDS = 8


def sharded_key(name: str, sort: str) -> Key:
    return Key(f"{name}#{zlib.crc32(sort.encode()) % SHARDS}", sort)


def sharded_rows(
    table: Table, name: str, *, prefix: str = "", after: str | None = None, batch: int | None = None
) -> Iterator[Row]:
    """Walk all shards lazily, in sort key order."""
    shards = [table.rows(f"{name}#{shard}", prefix=prefix, after=after, batch=batch) for shard in range(SHARDS)]
    return heapq.merge(*shards, key=lambda row: row.key.sort)
