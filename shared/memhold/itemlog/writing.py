"""Changing logs. Each change commits together with a conditional write of the owner's row, which the caller adds."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec

from memhold.backend import Backend
from memhold.itemlog.records import Log, Place, StoredItem, item_key, log_range, place_key
from memhold.jobs.purge import DropRows, PurgeRows
from memhold.jobs.queue import JobQueue
from memhold.paging import json_cost
from memhold.scopes.blobs import BlobBatch, blob_range
from memhold.scopes.space import Space
from memhold.table import codec
from memhold.table.base import ABSENT, ANYTHING, Put, Row, Write

# A transaction bills each byte twice, and a blob takes more round trips. Forty of these fit a transaction with ease.
_INLINE_BYTES = 16 * 1024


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
        self._prepared: dict[str, tuple[BlobBatch, list[StoredItem]]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def commit(self, space: Space, log: Log, writes: Sequence[Write], *, ids_checked: bool = False) -> None:
        """Put the items after the end of `log`. Each takes two of the transaction's writes, or one if it has no id.

        An id that the log has ever held is a conflict, unless the caller has checked that no live item has it.
        """
        blobs, items = self._prepare(space, log)
        puts = []
        for number, item in enumerate(items, log.length):
            puts.append(Put(Row(item_key(space, log, number), codec.encode(item))))
            if item.id:
                place = Row(place_key(space, log, item.id), codec.encode(Place(number)))
                puts.append(Put(place, ANYTHING if ids_checked else ABSENT))
        blobs.commit([*writes, *puts])

    def _prepare(self, space: Space, log: Log) -> tuple[BlobBatch, list[StoredItem]]:
        if log.id not in self._prepared:
            blobs = BlobBatch(self._backend, space)
            items = [
                StoredItem(item.id, item.cost, body=item.body)
                if len(item.body) <= _INLINE_BYTES
                else StoredItem(item.id, item.cost, blob=blobs.add(log.blob_owner, item.body))
                for item in self._items
            ]
            self._prepared[log.id] = blobs, items
        return self._prepared[log.id]


def item_removal(backend: Backend, space: Space, log: Log, number: int, item: StoredItem) -> list[Write]:
    """Return the writes that leave a stub, which keeps the numbers dense and the id usable as a cursor."""
    # A job even when there is no blob: the embedded server scrubs its file when one finishes.
    drop = DropRows((blob_range(space, item.blob.name),) if item.blob else ())
    return [
        Put(Row(item_key(space, log, number), codec.encode(StoredItem()))),
        Put(Row(place_key(space, log, item.id), codec.encode(Place(number, deleted=True)))),
        backend.service(JobQueue).put(drop),
    ]


def log_purge(backend: Backend, space: Space, logs: Sequence[Log]) -> Put:
    """Return the write that queues the purge of logs whose owners the same transaction deletes."""
    ranges = [each for log in logs for each in (log_range(space, log), blob_range(space, log.blob_owner))]
    return backend.service(JobQueue).put(PurgeRows(tuple(ranges)))
