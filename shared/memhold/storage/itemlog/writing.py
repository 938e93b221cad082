"""Changing logs. Each change commits together with a conditional write of the owner's row, which the caller adds."""

from collections.abc import Container, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from memhold.storage.commit import Commit
from memhold.storage.itemlog.records import Log, Pack, Place, StoredItem
from memhold.storage.itemlog.said import Folder, ForgetMessages, said_in
from memhold.storage.jobs.purge import PurgeRows
from memhold.storage.jobs.queue import Job, QueuedJob
from memhold.storage.keys import blob_range, item_key, log_key, place_key, timer_key
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, ANYTHING, Put, Row
from memhold.storage.window import Window
from memhold.wire.paging import json_cost

# A transaction bills each byte twice, and a blob takes more round trips.
_INLINE_BYTES = 16 * 1024
# Each takes up to two of its 100 writes, and their owner up to eight.
ITEMS_PER_TRANSACTION = 46


class NewItem(NamedTuple):
    # Empty for an item that nobody asks for by id.
    id: str
    body: bytes
    cost: int
    is_searched: bool = False
    # When it was said, if not now.
    at: int | None = None
    # Whether the server has just made its id, from its number.
    has_made_id: bool = False

    @classmethod
    def of(cls, value: object, item_id: str = "", at: int | None = None) -> Self:
        body = msgspec.json.encode(value)
        # With the comma that follows it in a list.
        return cls(item_id, body, json_cost(body) + 1, bool(said_in(value)), at)


def needs_pack(items: Sequence[NewItem]) -> bool:
    """Whether they are too many for one transaction. Then none checks their ids, and the caller has to."""
    return sum(2 if item.id else 1 for item in items) > 2 * ITEMS_PER_TRANSACTION


def append_items(commit: Commit, log: Log, items: Sequence[NewItem], at_ms: int, *, ids_checked: bool = False) -> Log:
    """Put the items after the end of the log, and return it as it then is.

    An id that the log has ever held is a conflict, unless the caller has checked that no live item has it.
    """
    times = [at_ms if item.at is None else item.at for item in items]
    stored = [
        StoredItem(item.id, item.cost, body=item.body, at=at)
        if len(item.body) <= _INLINE_BYTES
        else StoredItem(item.id, item.cost, blob=commit.store(log.blob_owner, item.body), at=at)
        for item, at in zip(items, times, strict=True)
    ]
    latest_at = max([log.active_at if log.length else 0, *times])
    grown = replace(log.written(at_ms, added=len(items)), latest_at=latest_at)
    if needs_pack(items):
        return replace(grown, pack=Pack(commit.store(log.blob_owner, codec.encode(stored)), log.length, log.length))
    _put_items(commit, log, log.length, stored, ids_checked, {item.id for item in items if item.has_made_id})
    return grown


def mark_items(commit: Commit, folder: Folder, log: Log, items: Sequence[NewItem]) -> None:
    """Have the messages among the items indexed. `log` is as it was before them."""
    numbered = enumerate(items, log.length)
    commit.touched_messages += [folder.added(number) for number, item in numbered if item.is_searched]


def unpack_some(commit: Commit, log: Log, pack: Pack, items: Sequence[StoredItem]) -> Log:
    """Give the next of the pack's items their rows."""
    start, stop = pack.unpacked_to, pack.unpacked_to + ITEMS_PER_TRANSACTION
    _put_items(commit, log, start, items[start - pack.start : stop - pack.start], ids_checked=True)
    if stop < log.length:
        return replace(log, pack=replace(pack, unpacked_to=stop))
    commit.drop(blob_range(commit.space, pack.blob.name), erases=False)
    return replace(log, pack=None)


def remove_item(commit: Commit, folder: Folder, log: Log, number: int, item: StoredItem) -> Log:
    """Leave a stub, which keeps the numbers dense and the id usable as a cursor."""
    commit.add(Put(Row(item_key(commit.space, log.id, number), codec.encode(StoredItem(item.id))), erases=True))
    commit.add(Put(Row(place_key(commit.space, log.id, item.id), codec.encode(Place(number, deleted=True)))))
    if item.blob:
        commit.drop(blob_range(commit.space, item.blob.name))
    commit.touched_messages.append(folder.removed(number))
    return replace(log, deleted=log.deleted + 1)


def purge_logs(commit: Commit, logs: Mapping[Folder, Log]) -> None:
    """For logs whose owners the same commit deletes."""
    ranges = [(log_key(commit.space, log.id), blob_range(commit.space, log.blob_owner)) for log in logs.values()]
    commit.queue(PurgeRows(tuple(chain.from_iterable(ranges))))
    if lengths := [(folder, log.length) for folder, log in logs.items() if log.length]:
        commit.queue(ForgetMessages(commit.space, lengths))


def timer_rows(space: Space, log: Log, window: Window, job: Job) -> list[Row]:
    """Return the row that has `job` queued when the log is due to expire, if it ever is."""
    ttl = window.ttl(log.written_at)
    return [] if ttl is None else [Row(timer_key(space, log.id), codec.encode(QueuedJob.of(job)), ttl=ttl)]


def _put_items(
    commit: Commit, log: Log, start: int, items: Sequence[StoredItem], ids_checked: bool, made: Container[str] = ()
) -> None:
    for number, item in enumerate(items, start):
        commit.add(Put(Row(item_key(commit.space, log.id, number), codec.encode(item))))
        if item.id and item.id not in made:
            place = Row(place_key(commit.space, log.id, item.id), codec.encode(Place(number)))
            commit.add(Put(place, ANYTHING if ids_checked else ABSENT))
