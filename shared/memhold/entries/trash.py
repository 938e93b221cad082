"""Deleted entries that can still be brought back. Their history and large contents stay where they were."""

from collections.abc import Iterator

from msgspec.structs import replace

from memhold.entries.departures import path_digest
from memhold.entries.records import StoredEntry
from memhold.scopes.space import Section, Space
from memhold.stores.retention import Window
from memhold.table import codec
from memhold.table.base import Key, Row, Table

# A sort key has no room for the longest path and more. Past this, a hash tells paths apart.
_PATH_BYTES = 900
_SEPARATOR = "\x1f"
_COUNTDOWN = 10**16 - 1


def trash_key(space: Space, entry: StoredEntry) -> Key:
    return Key(space.partition(Section.TRASH), trash_sort(entry))


def trash_sort(entry: StoredEntry) -> str:
    """In path order, and at each path the last deleted first."""
    return f"{path_prefix(entry.path)}{_COUNTDOWN - (entry.replaced_at or 0):016}{_COUNTDOWN - entry.version:016}"


def path_prefix(path: str) -> str:
    return _SEPARATOR.join([sort_prefix(path), path_digest(path), ""])


def sort_prefix(text: str) -> str:
    return text.encode()[:_PATH_BYTES].decode(errors="ignore")


def trash_row(space: Space, entry: StoredEntry, window: Window) -> Row:
    """`entry` has its time of deletion in `replaced_at`."""
    entry = replace(entry, floor_seen=window.floor_seen(entry.replaced_at or 0))
    return Row(trash_key(space, entry), entry.encode(with_path=True), ttl=trash_ttl(entry, window))


def trash_ttl(entry: StoredEntry, window: Window) -> int | None:
    ends = [window.ttl(entry.replaced_at or 0), entry.expires_at and entry.expires_at // 1000 + 1]
    return min(filter(None, ends), default=None)


def to_trashed(row: Row) -> StoredEntry:
    return replace(codec.decode(row.data, StoredEntry), stamp=row.stamp)


def walk(
    table: Table, space: Space, prefix: str, *, after: str | None = None, batch: int | None = None
) -> Iterator[StoredEntry]:
    """Those whose time is up come too."""
    return map(to_trashed, table.rows(space.partition(Section.TRASH), prefix=prefix, after=after, batch=batch))
