"""An entry as it is stored."""

from typing import Any, ClassVar, Self

import msgspec
from msgspec.structs import replace

from memhold.entries.models import Attributes, NewEntry
from memhold.entries.patches import Patch
from memhold.entries.paths import ROOT
from memhold.storage.blobs import Blob
from memhold.storage.table import codec
from memhold.storage.table.base import Row, new_id
from memhold.storage.window import Window
from memhold.wire.fields import from_ms, to_ms
from memhold.wire.filters import EVENT_TIME, METADATA, Filter, holds


class StoredEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Times are epoch milliseconds."""

    is_heading: ClassVar[bool] = False

    # Follows the entry through renames. Its history and blobs are kept under it.
    id: str
    version: int = 1
    description: str = ""
    # Large contents live in `blob`, and are None here until they are loaded.
    contents: str | None = None
    blob: Blob | None = None
    created_at: int
    updated_at: int
    updated_by: str
    expires_at: int | None = None
    metadata: dict[str, Any] = {}
    pinned: bool = False
    # Its `event_time`, if one was given.
    event_at: int | None = None
    # When the contents were written, if that was before `updated_at`.
    contents_at: int | None = None
    # Versions before this one have been dropped, even if their rows are not yet purged.
    oldest_version: int = 1
    # A digest of what an import last wrote here. It outlasts edits, which is how the next import knows of them.
    imported: bytes | None = None
    # Whether a move has left a note of it.
    moved: bool = False
    # The size of the patches that its history has gained since the last full copy.
    patched_bytes: int = 0
    # On an earlier version or in the trash: when it was replaced or deleted, and `Window.floor_seen`.
    replaced_at: int | None = None
    floor_seen: int = 0
    # On an earlier version: the one that followed it, and maybe its contents as a patch to that one's.
    next_version: int | None = None
    patch: Patch | None = None
    # These two come from the row, and are not stored in its value.
    path: str = ""
    stamp: str = ""

    @classmethod
    def new(cls, given: NewEntry, author: str, now_ms: int) -> Self:
        entry = cls(id=new_id(), path=given.path, created_at=now_ms, updated_at=now_ms, updated_by=author)
        return replace(entry.having(given), contents=given.contents or "")

    def having(self, given: Attributes) -> Self:
        """Return the entry with the attributes that are given."""
        changed = {name: getattr(given, name) for name in given.given}
        for name, stored_name in (("expire_time", "expires_at"), ("event_time", "event_at")):
            if name in changed:
                changed[stored_name] = to_ms(time) if (time := changed.pop(name)) else None
        return replace(self, **changed)

    def attributes(self) -> dict[str, object]:
        """The reverse of `having`."""
        return {
            "description": self.description,
            "metadata": self.metadata,
            "pinned": self.pinned,
            "event_time": from_ms(self.event_ms),
            **({} if self.expires_at is None else {"expire_time": from_ms(self.expires_at)}),
        }

    @property
    def event_ms(self) -> int:
        return (self.contents_at or self.updated_at) if self.event_at is None else self.event_at

    @property
    def facets(self) -> dict[str, Any]:
        return {METADATA + key: value for key, value in self.metadata.items()}

    def passes(self, wanted: Filter | None) -> bool:
        return wanted is None or holds(wanted, self.facets | {EVENT_TIME: self.event_ms})

    @property
    def name(self) -> str:
        return self.path.removeprefix(ROOT)

    @property
    def size(self) -> int:
        return self.blob.size if self.blob else len(self.contents or "")

    def is_live(self, now_ms: int) -> bool:
        return self.expires_at is None or self.expires_at > now_ms

    def is_kept(self, window: Window, now_ms: int) -> bool:
        """For an earlier version, or an entry in the trash."""
        return window.keeps(self.replaced_at or 0, self.floor_seen, now_ms)

    def encode(self, *, with_path: bool = False) -> bytes:
        contents = None if self.blob else self.contents
        return codec.encode(replace(self, path=self.path if with_path else "", stamp="", contents=contents))


def to_entry(row: Row) -> StoredEntry:
    return replace(codec.decode(row.data, StoredEntry), path=ROOT + row.key.sort, stamp=row.stamp)


def to_kept(row: Row) -> StoredEntry:
    """For an earlier version, or an entry in the trash."""
    return replace(codec.decode(row.data, StoredEntry), stamp=row.stamp)
