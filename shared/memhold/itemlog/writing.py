"""Changing logs. Each change commits together with a conditional write of the owner's row, which the caller adds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from memhold.backend import Backend
from memhold.itemlog.reading import LogReader
from memhold.itemlog.records import Log, Pack, Place, StoredItem, item_key, log_range, place_key
from memhold.jobs.purge import DropRows, PurgeRows
from memhold.jobs.queue import JobQueue
from memhold.paging import json_cost
from memhold.scopes.blobs import Blob, BlobBatch, blob_range
from memhold.scopes.space import Space
from memhold.table import codec
from memhold.table.base import ABSENT, ANYTHING, Put, Row, Write

# A transaction bills each byte twice, and a blob takes more round trips.
_INLINE_BYTES = 16 * 1024
# Each takes two of its 100 writes, and their owner up to eight.
ITEMS_PER_TRANSACTION = 46


class NewItem(NamedTuple):
    # Empty for an item that nobody asks for by id.
    id: str
    body: bytes
    cost: int

    @classmethod
    def of(cls, value: object, item_id: str = "") -> Self:
        body = msgspec.json.encode(value)
        # With the comma that follows it in a list.
        return cls(item_id, body, json_cost(body) + 1)


class Append:
    """Items on their way into a log. Use one for every attempt at the write, and large bodies are sent only once."""

    def __init__(self, backend: Backend, items: Sequence[NewItem]) -> None:
        self._backend = backend
        self._items = items
        self._prepared: dict[str, tuple[BlobBatch, list[StoredItem], Blob | None]] = {}

    def __len__(self) -> int:
        return len(self._items)

    @property
    def needs_pack(self) -> bool:
        """Then no transaction checks its ids, and the caller has to."""
        return sum(2 if item.id else 1 for item in self._items) > 2 * ITEMS_PER_TRANSACTION

    def extended(self, space: Space, log: Log, now_ms: int) -> Log:
        """Return the log as it is with these items."""
        _, _, packed = self._prepare(space, log)
        pack = Pack(packed, log.length, log.length) if packed else None
        return replace(log.written(now_ms, added=len(self)), pack=pack)

    def commit(self, space: Space, log: Log, writes: Sequence[Write], *, ids_checked: bool = False) -> None:
        """Put the items after the end of `log`. Each takes two of the transaction's writes, or one if it has no id.

        An id that the log has ever held is a conflict, unless the caller has checked that no live item has it.
        """
        blobs, items, packed = self._prepare(space, log)
        blobs.commit([*writes, *([] if packed else _item_rows(space, log, log.length, items, ids_checked))])

    def _prepare(self, space: Space, log: Log) -> tuple[BlobBatch, list[StoredItem], Blob | None]:
        if log.id not in self._prepared:
            blobs = BlobBatch(self._backend, space)
            items = [
                StoredItem(item.id, item.cost, body=item.body)
                if len(item.body) <= _INLINE_BYTES
                else StoredItem(item.id, item.cost, blob=blobs.add(log.blob_owner, item.body))
                for item in self._items
            ]
            packed = blobs.add(log.blob_owner, codec.encode(items)) if self.needs_pack else None
            self._prepared[log.id] = blobs, items, packed
        return self._prepared[log.id]


def unpacking(backend: Backend, space: Space, log: Log) -> Iterator[tuple[Log, list[Write]]]:
    """Yield the transactions that give packed items their rows: the log as each one leaves it, and its other writes."""
    if (pack := log.pack) is None:
        return
    items = LogReader(backend.table, space).packed(pack)
    for start in range(pack.unpacked_to, log.length, ITEMS_PER_TRANSACTION):
        stop = start + ITEMS_PER_TRANSACTION
        writes = _item_rows(space, log, start, items[start - pack.start : stop - pack.start], ids_checked=True)
        if stop < log.length:
            yield replace(log, pack=replace(pack, unpacked_to=stop)), writes
        else:
            drop = DropRows((blob_range(space, pack.blob.name),), erases=False)
            yield replace(log, pack=None), [*writes, backend.service(JobQueue).put(drop)]


def _item_rows(space: Space, log: Log, start: int, items: Sequence[StoredItem], ids_checked: bool) -> list[Write]:
    puts: list[Write] = []
    for number, item in enumerate(items, start):
        puts.append(Put(Row(item_key(space, log, number), codec.encode(item))))
        if item.id:
            place = Row(place_key(space, log, item.id), codec.encode(Place(number)))
            puts.append(Put(place, ANYTHING if ids_checked else ABSENT))
    return puts


def item_removal(backend: Backend, space: Space, log: Log, number: int, item: StoredItem) -> list[Write]:
    """Return the writes that leave a stub, which keeps the numbers dense and the id usable as a cursor."""
    return [
        Put(Row(item_key(space, log, number), codec.encode(StoredItem())), erases=True),
        Put(Row(place_key(space, log, item.id), codec.encode(Place(number, deleted=True)))),
        *([backend.service(JobQueue).put(DropRows((blob_range(space, item.blob.name),)))] if item.blob else []),
    ]


def log_purge(backend: Backend, space: Space, logs: Sequence[Log]) -> Put:
    """Return the write that queues the purge of logs whose owners the same transaction deletes."""
    ranges = [each for log in logs for each in (log_range(space, log), blob_range(space, log.blob_owner))]
    return backend.service(JobQueue).put(PurgeRows(tuple(ranges)))
