"""The keys of entries. They are part of the stored format.

SPACE              path, without /memories/          an entry: so its key is store#scope#path
history#SPACE      entry id, version                 an earlier version
trash#SPACE        path, hash, countdown             a deleted entry; at each path the last deleted comes first
departures#SPACE   hash of a path                    the last version that left the path
requests#SPACE     "moved", entry id                 where an entry went in the last day
"""

import hashlib
import re

from memhold.entries.paths import ROOT
from memhold.storage.space import Section, Space
from memhold.storage.table.base import Key

# Every other kind of partition starts with a word.
_STORE_ID = re.compile(r"[0-9a-f-]{36}#")
# A sort key has no room for the longest path and more. Past this, the hash tells paths apart.
_TRASHED_PATH_BYTES = 900
_COUNTDOWN = 10**16 - 1


def entry_key(space: Space, path: str) -> Key:
    """Without the root, the longest path fits a sort key."""
    return Key(space.id, path.removeprefix(ROOT))


def is_entry_key(key: Key) -> bool:
    return _STORE_ID.match(key.partition) is not None


def version_key(space: Space, entry_id: str, version: int | None = None) -> Key:
    """Without `version`, it is the range of the entry's history."""
    return Key(space.partition(Section.HISTORY), f"{entry_id}#" + ("" if version is None else f"{version:016}"))


def trash_range(space: Space, path_prefix: str) -> Key:
    """For a very long prefix, it holds other paths too."""
    return Key(space.partition(Section.TRASH), trash_sort_prefix(path_prefix))


def trash_sort_prefix(path_prefix: str) -> str:
    return path_prefix.encode()[:_TRASHED_PATH_BYTES].decode(errors="ignore")


def trash_key(space: Space, path: str, deleted_ms: int | None = None, version: int = 0) -> Key:
    """With a path alone, it is the range of the entries that were deleted there."""
    partition, start = trash_range(space, path)
    order = "" if deleted_ms is None else f"{_COUNTDOWN - deleted_ms:016}{_COUNTDOWN - version:016}"
    return Key(partition, "\x1f".join([start, _digest(path), order]))


def departure_key(space: Space, path: str) -> Key:
    return Key(space.partition(Section.DEPARTURES), _digest(path))


def move_key(space: Space, entry_id: str = "") -> Key:
    return Key(space.partition(Section.REQUESTS), f"moved#{entry_id}")


def section_partition(space: Space, section: Section) -> str:
    return space.partition(section)


def _digest(path: str) -> str:
    return hashlib.blake2b(path.encode(), digest_size=12).hexdigest()
