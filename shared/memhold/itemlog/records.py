"""A log's stored form. Its rows share a prefix in the space's LOGS partition:

    LOG#n#NUMBER    an item, or the stub of a deleted one. Numbers run from 0 without a gap.
    LOG#i#ITEM_ID   the number of the item with that id
    LOG#timer       fires when the log is due to expire

The `Log` itself is kept in its owner's row. Every write is conditional on that row, which puts the writes in order.
"""

from typing import Self

import msgspec
from msgspec.structs import replace

from memhold.scopes.blobs import Blob
from memhold.scopes.space import Section, Space
from memhold.stores.retention import Retention
from memhold.table.base import Key, new_id

TIMER = "timer"


class Pack(msgspec.Struct, frozen=True, array_like=True):
    """The log's last items, if they came in a batch too long for one transaction. They lie in one blob at first.

    So the batch is committed whole. The worker, or the next write, then gives them their rows a few dozen at a time.
    """

    blob: Blob
    # The number of its first item, and of the first that has no row yet.
    start: int
    unpacked_to: int


class Log(msgspec.Struct, frozen=True, array_like=True):
    # Random, so that the purge of a deleted owner spares a new one of the same name.
    id: str
    # How many numbers are taken, deleted items' too.
    length: int
    created_at: int
    written_at: int
    # See `Window.floor_seen`.
    floor_seen: int = 0
    pack: Pack | None = None

    @classmethod
    def new(cls, now_ms: int, retention: Retention) -> Self:
        return cls(new_id(), 0, now_ms, now_ms, retention.conversations.floor_seen(now_ms))

    @property
    def blob_owner(self) -> str:
        return f"log:{self.id}"

    def written(self, now_ms: int, *, added: int = 0) -> Self:
        # Never backwards, though servers' clocks differ.
        return replace(self, length=self.length + added, written_at=max(now_ms, self.written_at))

    def is_live(self, retention: Retention, now_ms: int) -> bool:
        return retention.conversations.keeps(self.written_at, self.floor_seen, now_ms)


class StoredItem(msgspec.Struct, frozen=True, array_like=True):
    """Its JSON is in `body`, or in `blob` when it is large. A stub has neither."""

    id: str = ""
    # What it takes of a reply's budget, so that a page is cut to size before any blob is read.
    cost: int = 0
    body: bytes | None = None
    blob: Blob | None = None

    @property
    def is_stub(self) -> bool:
        return self.body is None and self.blob is None


class Place(msgspec.Struct, frozen=True, array_like=True):
    """Where the item with some id is, or was."""

    number: int
    deleted: bool = False


def log_range(space: Space, log: Log) -> tuple[str, str]:
    return space.partition(Section.LOGS), f"{log.id}#"


def item_range(space: Space, log: Log) -> tuple[str, str]:
    return _key(space, log, "n#")


def item_sort(prefix: str, number: int) -> str:
    return f"{prefix}{number:012}"


def item_key(space: Space, log: Log, number: int) -> Key:
    partition, prefix = item_range(space, log)
    return Key(partition, item_sort(prefix, number))


def place_key(space: Space, log: Log, item_id: str) -> Key:
    return _key(space, log, f"i#{item_id}")


def timer_key(space: Space, log: Log) -> Key:
    return _key(space, log, TIMER)


def is_timer(key: Key) -> bool:
    return key.partition.startswith(f"{Section.LOGS}#") and key.sort.partition("#")[2] == TIMER


def _key(space: Space, log: Log, rest: str) -> Key:
    partition, prefix = log_range(space, log)
    return Key(partition, prefix + rest)
