"""An entry as it is stored, and its keys."""

import re

import msgspec
from msgspec.structs import replace

from memhold.entries.patches import Patch
from memhold.entries.paths import ROOT
from memhold.scopes.blobs import Blob
from memhold.scopes.space import Space
from memhold.stores.retention import Window
from memhold.table import codec
from memhold.table.base import Key, Row

# Every other kind of partition starts with a word.
_STORE_ID = re.compile(r"[0-9a-f-]{36}#")


class StoredEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Times are epoch milliseconds."""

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

    def is_live(self, now_ms: int) -> bool:
        return self.expires_at is None or self.expires_at > now_ms

    def is_kept(self, window: Window, now_ms: int) -> bool:
        """For an earlier version, or an entry in the trash."""
        return window.keeps(self.replaced_at or 0, self.floor_seen, now_ms)

    def encode(self, *, with_path: bool = False) -> bytes:
        contents = None if self.blob else self.contents
        return codec.encode(replace(self, path=self.path if with_path else "", stamp="", contents=contents))


def entry_key(space: Space, path: str) -> Key:
    """store#scope#generation, then the path. Without the root, the longest path fits a sort key."""
    return Key(space.id, path.removeprefix(ROOT))


def is_entry_key(key: Key) -> bool:
    return _STORE_ID.match(key.partition) is not None


def to_entry(row: Row) -> StoredEntry:
    return replace(codec.decode(row.data, StoredEntry), path=ROOT + row.key.sort, stamp=row.stamp)
