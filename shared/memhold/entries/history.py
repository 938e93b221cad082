"""Earlier versions of entries. A version that is a full copy owns its blob."""

from collections.abc import Iterator
from itertools import chain, takewhile

from msgspec.structs import replace

from memhold.entries.keys import version_key
from memhold.entries.patches import make_patch
from memhold.entries.records import StoredEntry, to_kept
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import Put, Row, Table
from memhold.storage.window import Window

# About what a version's row takes without its contents.
_ROW_BYTES = 300
# A patch is written in the entry's transaction, where an import may bring a few dozen.
_LARGEST_PATCH_BYTES = 64 * 1024


def as_version(replaced: StoredEntry, successor: StoredEntry) -> tuple[StoredEntry, int]:
    """Return what the history keeps of an entry, and its successor's `patched_bytes`.

    A version is a patch to the next one, so the oldest can go first. Once the patches weigh as much as the text, a full
    copy comes next. That at most doubles the history, and bounds what is read to rebuild a version.
    """
    version = replace(replaced, next_version=successor.version)
    if replaced.contents is None or (size := len(replaced.contents.encode())) <= replaced.patched_bytes + _ROW_BYTES:
        return version, 0
    patch = make_patch(replaced.contents, successor.contents or "")
    cost = len(codec.encode(patch)) + _ROW_BYTES
    if cost > min(size - replaced.patched_bytes, _LARGEST_PATCH_BYTES):
        return version, 0
    return replace(version, contents=None, blob=None, patch=patch), replaced.patched_bytes + cost


def put_version(space: Space, version: StoredEntry, window: Window, now_ms: int) -> Put:
    data = replace(version, replaced_at=now_ms, floor_seen=window.floor_seen(now_ms)).encode()
    return Put(Row(version_key(space, version.id, version.version), data, ttl=window.ttl(now_ms)))


def versions_before(table: Table, space: Space, entry: StoredEntry, number: int, batch: int) -> Iterator[StoredEntry]:
    """Walk the stored versions downwards, those whose time is up too."""
    partition, prefix = version_key(space, entry.id)
    start = version_key(space, entry.id, min(number, entry.version)).sort
    return map(to_kept, table.rows(partition, prefix=prefix, after=start, reverse=True, batch=batch))


def versions_from(table: Table, space: Space, entry: StoredEntry, number: int) -> Iterator[StoredEntry]:
    """Walk upwards, and end with the entry itself."""
    partition, prefix = version_key(space, entry.id)
    rows = table.rows(partition, prefix=prefix, after=version_key(space, entry.id, number - 1).sort, batch=400)
    return chain(takewhile(lambda version: version.version < entry.version, map(to_kept, rows)), [entry])
