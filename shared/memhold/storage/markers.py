"""Pending markers: each transaction that changes searchable text leaves one, until the index has covered it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from memhold.storage.keys import markers_partition, new_marker_key, time_of
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import Key, Put, Row, Table

_PATHS_PER_MARKER = 50


class Touched(msgspec.Struct, array_like=True):
    """One changed path. A stamp is None where there is no document."""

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
    return Put(Row(new_marker_key(space, now_ms), codec.encode(touched)))


def marking(space: Space, paths: Sequence[str], now_ms: int) -> list[Row]:
    """Return markers that have unchanged documents indexed again."""
    return marker_rows(space, [Touched(path, None, None) for path in paths], now_ms)


def marker_rows(space: Space, touched: Sequence[Touched], now_ms: int) -> list[Row]:
    starts = range(0, len(touched), _PATHS_PER_MARKER)
    return [put_marker(space, touched[start : start + _PATHS_PER_MARKER], now_ms).row for start in starts]


def markers(table: Table, space: Space, *, batch: int | None = None) -> Iterator[Marker]:
    """Walk the markers, roughly oldest first: writers' clocks differ."""
    for row in table.rows(markers_partition(space), batch=batch):
        yield Marker(row.key, time_of(row.key), codec.decode(row.data, list[Touched]))
