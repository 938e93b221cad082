"""The last version that left each path, so that `expected_version` never matches another entry there.

    reader   gets /a at version 1                                  edits /a, expecting version 1: refused
    writer                          deletes /a   creates /a, at 2

A row is keyed by a hash of its path, so that a deleted path is not kept.
"""

from typing import NamedTuple

import msgspec

from memhold.entries.keys import departure_key
from memhold.entries.records import StoredEntry
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Row

_KEPT_SECONDS = 30 * 86_400


class Departure(msgspec.Struct, frozen=True, array_like=True):
    entry_id: str
    version: int


class Slot(NamedTuple):
    """A path as it was read: its entry, which may have expired, and the last one that left."""

    entry: StoredEntry | None = None
    departure: Departure | None = None
    departure_stamp: str | None = ABSENT

    def version_for(self, arriving: StoredEntry) -> int:
        """An entry keeps its version unless another one has had that number here."""
        if self.entry is None and self.departure == Departure(arriving.id, arriving.version):
            return arriving.version
        return max([arriving.version, *(earlier.version + 1 for earlier in (self.entry, self.departure) if earlier)])


def departure_row(space: Space, entry: StoredEntry, leaves_ms: int) -> Row:
    data = codec.encode(Departure(entry.id, entry.version))
    return Row(departure_key(space, entry.path), data, ttl=leaves_ms // 1000 + 1 + _KEPT_SECONDS)


def to_slot(entry: StoredEntry | None, departure: Row | None, now_ms: int) -> Slot:
    if departure is None:
        return Slot(entry)
    counts = (departure.ttl or 0) * 1000 > now_ms
    return Slot(entry, codec.decode(departure.data, Departure) if counts else None, departure.stamp)
