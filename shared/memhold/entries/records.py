"""An entry as it is stored, and its keys."""

import re

import msgspec
from msgspec.structs import replace

from memhold.entries.paths import ROOT
from memhold.scopes.blobs import Blob
from memhold.scopes.space import Space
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
    # On an earlier version only.
    replaced_at: int | None = None
    # These two come from the row, and are not stored in its value.
    path: str = ""
    stamp: str = ""

    def is_live(self, now_ms: int) -> bool:
        return self.expires_at is None or self.expires_at > now_ms

    def encode(self) -> bytes:
        return codec.encode(replace(self, path="", stamp="", contents=None if self.blob else self.contents))


def entry_key(space: Space, path: str) -> Key:
    """store#scope#generation, then the path. Without the root, the longest path fits a sort key."""
    return Key(space.id, path.removeprefix(ROOT))


def is_entry_key(key: Key) -> bool:
    return _STORE_ID.match(key.partition) is not None


def to_entry(row: Row) -> StoredEntry:
    return replace(codec.decode(row.data, StoredEntry), path=ROOT + row.key.sort, stamp=row.stamp)
