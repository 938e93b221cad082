"""Pending markers: each transaction that changes entries leaves one, until the index has covered it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import Key, Put, Row, Table, new_id

_PATHS_PER_MARKER = 50


class Touched(msgspec.Struct, array_like=True):
    """One changed path. A stamp is None where there is no entry."""

    path: str
    stamp: str | None
    replaced_stamp: str | None
    # Whether text that was at this path is now deleted for good.
    erases: bool = False


class Marker(NamedTuple):
    key: Key
    written_ms: int
    touched: list[Touched]


def put_marker(space: Space, touched: Sequence[Touched], now_ms: int) -> Put:
    return Put(Row(Key(space.partition(Section.PENDING), f"{now_ms:015}#{new_id()}"), codec.encode(touched)))


def marking(space: Space, paths: Sequence[str], now_ms: int) -> list[Row]:
    """Return markers that have unchanged entries indexed again."""
    touched = [Touched(path, None, None) for path in paths]
    starts = range(0, len(touched), _PATHS_PER_MARKER)
    return [put_marker(space, touched[start : start + _PATHS_PER_MARKER], now_ms).row for start in starts]


def markers(table: Table, space: Space, *, batch: int | None = None) -> Iterator[Marker]:
    """Walk the markers, roughly oldest first: writers' clocks differ."""
    for row in table.rows(space.partition(Section.PENDING), batch=batch):
        yield Marker(row.key, int(row.key.sort.partition("#")[0]), codec.decode(row.data, list[Touched]))


def marked_space(key: Key) -> Space | None:
    """Return the space, if this is a marker's key."""
    return Space.from_partition(key.partition) if key.partition.startswith(f"{Section.PENDING}#") else None
