"""A log's stored form. The `Log` is kept in its owner's row. Each write is conditional on that row."""

from typing import Self

import msgspec
from msgspec.structs import replace

from memhold.storage.blobs import Blob
from memhold.storage.table.base import new_id
from memhold.storage.window import Window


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
    # These two are 0 in a log of format version 1 that has not changed since: how many items were deleted, and the
    # latest of the items' times.
    deleted: int = 0
    latest_at: int = 0

    @classmethod
    def new(cls, now_ms: int, window: Window) -> Self:
        return cls(new_id(), 0, now_ms, now_ms, window.floor_seen(now_ms))

    @property
    def blob_owner(self) -> str:
        return f"log:{self.id}"

    @property
    def active_at(self) -> int:
        return self.latest_at or (self.written_at if self.length else self.created_at)

    def time_of(self, item: "StoredItem") -> int:
        return self.created_at if item.at is None else item.at

    def written(self, now_ms: int, *, added: int = 0) -> Self:
        # Never backwards, though servers' clocks differ.
        return replace(self, length=self.length + added, written_at=max(now_ms, self.written_at))

    def is_live(self, window: Window, now_ms: int) -> bool:
        return window.keeps(self.written_at, self.floor_seen, now_ms)


class StoredItem(msgspec.Struct, frozen=True, array_like=True):
    """Its JSON is in `body`, or in `blob` when it is large. A stub has neither."""

    id: str = ""
    # What it takes of a reply's budget, so that a page is cut to size before any blob is read.
    cost: int = 0
    body: bytes | None = None
    blob: Blob | None = None
    # When it was said. Format version 1 did not note that.
    at: int | None = None

    @property
    def size(self) -> int:
        return self.blob.size if self.blob else len(self.body or b"")

    @property
    def is_stub(self) -> bool:
        return self.body is None and self.blob is None


class Place(msgspec.Struct, frozen=True, array_like=True):
    """Where the item with some id is, or was."""

    number: int
    deleted: bool = False
