"""Reading logs. A read never passes the length that the owner's row gave, so it sees a batch whole or not at all.

A row that is missing below that length means that the read saw half of a transaction, or that a purge has begun. Both
raise `Conflict`, and the caller starts again from the owner's row.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec
from msgspec.structs import replace

from memhold.storage.blobs import Blob, read_blobs
from memhold.storage.itemlog.ids import number_in
from memhold.storage.itemlog.records import Log, Pack, Place, StoredItem
from memhold.storage.keys import item_key, place_key
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import Conflict, Key, Row, Table

# A row read by key costs a whole unit, where a query shares one among a dozen. Past this length the query is better.
_SHORT_LOG = 8


class LogReader:
    """For one request."""

    def __init__(self, table: Table, space: Space) -> None:
        self._table = table
        self._space = space
        self._prefetched: dict[Key, Row] = {}
        self._packs: dict[Blob, list[StoredItem]] = {}

    def prefetch(self, logs: Iterable[Log]) -> None:
        """Read the short ones of these logs in one round trip, where a walk of each would take one of its own."""
        short = [log for log in logs if log.length <= _SHORT_LOG]
        keys = [item_key(self._space, log.id, number) for log in short for number in range(log.length)]
        self._prefetched = self._table.get_many(keys) if len(short) > 1 else {}

    def walk(self, log: Log, numbers: range, *, expected: int | None = None) -> Iterator[StoredItem]:
        """Walk the items lazily, up or down, leaving out deleted ones. The first request reads `expected` rows."""
        return (item for item in self._with_stubs(log, numbers, expected) if not item.is_stub)

    def newest(self, log: Log, *, expected: int) -> Iterator[tuple[int, StoredItem]]:
        """Walk the items lazily from the last one back, with their numbers."""
        numbers = range(log.length)[::-1]
        found = zip(numbers, self._with_stubs(log, numbers, expected), strict=True)
        return ((number, item) for number, item in found if not item.is_stub)

    def _with_stubs(self, log: Log, numbers: range, expected: int | None) -> Iterator[StoredItem]:
        if pack := log.pack:
            packed = [self.packed(pack)[number - pack.start] for number in _within(numbers, pack.start, log.length)]
            rest = self._with_stubs(replace(log, pack=None), _within(numbers, 0, pack.start), expected)
            return chain(rest, packed) if numbers.step > 0 else chain(packed, rest)
        is_short = self._prefetched and log.length <= _SHORT_LOG
        keys = [item_key(self._space, log.id, number) for number in numbers] if is_short else []
        if keys and all(key in self._prefetched for key in keys):
            rows: Iterable[Row] = [self._prefetched[key] for key in keys]
        else:
            rows = self._query(log, numbers, expected or len(numbers))
        return (codec.decode(row.data, StoredItem) for row in rows)

    def places(self, log: Log, item_ids: Iterable[str]) -> dict[str, Place]:
        keys = {item_id: place_key(self._space, log.id, item_id) for item_id in item_ids}
        unpacked = log.pack.start if log.pack else log.length
        numbers = {item_id: number for item_id in keys if (number := number_in(item_id, unpacked)) is not None}
        hinted = {item_id: item_key(self._space, log.id, number) for item_id, number in numbers.items()}
        rows = self._table.get_many({*keys.values(), *hinted.values()}) if keys else {}
        if any(key not in rows for key in hinted.values()):
            raise Conflict("the log has a gap")
        items = {item_id: codec.decode(rows[key].data, StoredItem) for item_id, key in hinted.items()}
        places = {name: Place(numbers[name], item.is_stub) for name, item in items.items() if item.id == name}
        # An id that was deleted and added again has a row, which says where it is now.
        places |= {item_id: codec.decode(rows[key].data, Place) for item_id, key in keys.items() if key in rows}
        if any(place.number >= log.length for place in places.values()):
            raise Conflict("the log has grown")
        if log.pack and keys:
            numbered = enumerate(self.packed(log.pack), log.pack.start)
            places |= {item.id: Place(number) for number, item in numbered if item.id in keys}
        return places

    def packed(self, pack: Pack) -> list[StoredItem]:
        if pack.blob not in self._packs:
            if (data := read_blobs(self._table, self._space, [pack.blob]).get(pack.blob)) is None:
                raise Conflict("the items were unpacked")
            self._packs[pack.blob] = codec.decode(data, list[StoredItem])
        return self._packs[pack.blob]

    def find(self, log: Log, item_id: str) -> tuple[int, StoredItem] | None:
        """Return an item that is now in the log, with its number."""
        place = self.places(log, [item_id]).get(item_id)
        if place is None or place.deleted:
            return None
        item = next(self.walk(log, range(place.number, place.number + 1)), None)
        return (place.number, item) if item else None

    def bodies(self, items: Sequence[StoredItem]) -> list[msgspec.Raw]:
        """Return the items' JSON."""
        blobs = [item.blob for item in items if item.blob]
        loaded = read_blobs(self._table, self._space, blobs)
        if len(loaded) < len(blobs):
            raise Conflict("an item was deleted")
        return [msgspec.Raw(loaded[item.blob] if item.blob else item.body or b"") for item in items]

    def _query(self, log: Log, numbers: range, batch: int) -> Iterator[Row]:
        partition, prefix = item_key(self._space, log.id)
        before_first = numbers.start - numbers.step
        after = item_key(self._space, log.id, before_first).sort if before_first >= 0 else None
        while numbers:
            rows, after = self._table.query(
                partition, prefix=prefix, after=after, reverse=numbers.step < 0, limit=min(batch, len(numbers))
            )
            # The keys come in order, so the last one is right only if none is missing.
            gap = bool(rows) and rows[-1].key != item_key(self._space, log.id, numbers[len(rows) - 1])
            numbers = numbers[len(rows) :]
            if gap or (numbers and after is None):
                raise Conflict("the log has a gap")
            yield from rows
            # A caller who asks for more than it expected has met stubs, and there may be many.
            batch *= 4


def _within(numbers: range, start: int, stop: int) -> range:
    """Cut a run of numbers, which may go down, to those from `start` up to `stop`."""
    rising = numbers[:: numbers.step]
    return range(max(rising.start, start), min(rising.stop, stop))[:: numbers.step]
