"""A conversation's rows, apart from its items.

Its head is keyed by its id alone, since that is all that a request names, and is rewritten by every write. Its details
lie in its scope's partition, so an append does not pay for its metadata, and a listing or a purge can find the head.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
from msgspec.structs import replace

from memhold.backend import Backend
from memhold.conversations.retries import Sent
from memhold.itemlog.expiry import Expiry
from memhold.itemlog.records import Log, StoredItem
from memhold.itemlog.writing import Append, item_removal, log_purge, unpacking
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table import codec
from memhold.table.base import ABSENT, Conflict, Delete, Key, Put, Row, Write
from memhold.table.limits import MAX_TRANSACTION_WRITES

_HEAD = "conversation#"
_DETAILS = "id#"
_EXTERNAL = "external#"


class Head(msgspec.Struct, frozen=True, array_like=True):
    id: str
    store_name: str
    space: Space
    log: Log
    # The row's, once it has been read.
    stamp: str | None = ABSENT
    sent: tuple[Sent, ...] = ()


class Details(msgspec.Struct, frozen=True):
    metadata: dict[str, str]
    scope_kind: str | None = None
    external_id: str | None = None


class ExpireConversation(Job, frozen=True, tag="expire-conversation"):
    conversation_id: str


class UnpackItems(Job, frozen=True, tag="unpack-items"):
    conversation_id: str


def head_key(conversation_id: str) -> Key:
    return Key(_HEAD + conversation_id, "head")


def to_head(row: Row) -> Head:
    return replace(codec.decode(row.data, Head), stamp=row.stamp)


class ConversationRepository:
    """Each write raises `Conflict` if the head has changed since it was read."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._table = backend.table
        self._expiry = backend.service(Expiry)

    def find(self, conversation_id: str) -> Head | None:
        """The conversation may have expired, and its scope or store may have been erased."""
        row = self._table.get(head_key(conversation_id))
        return to_head(row) if row else None

    def find_external(self, space: Space, external_id: str) -> Head | None:
        row = self._table.get(_external_key(space, external_id))
        head = self.find(codec.decode(row.data, str)) if row else None
        return head if head and head.space == space else None

    def details(self, head: Head) -> Details:
        row = self._table.get(_details_key(head.space, head.id))
        if row is None:
            raise Conflict("the conversation was deleted")
        return codec.decode(row.data, Details)

    def walk(
        self, space: Space, *, after: str | None = None, reverse: bool = False, batch: int
    ) -> Iterator[tuple[Head, Details]]:
        """Walk a scope's conversations in the order of their ids, expired ones too."""
        start = _DETAILS + after if after else None
        rows = self._table.rows(_partition(space), prefix=_DETAILS, after=start, reverse=reverse, batch=batch)
        while some := list(islice(rows, batch)):
            heads = self._heads(space, some)
            yield from ((heads[row.key], codec.decode(row.data, Details)) for row in some if row.key in heads)

    def create(self, head: Head, details: Details, items: Append, retention: Retention, *also: Write) -> None:
        """`head` has an empty log. If it has a stamp, it takes the place of that head, whose scope was erased."""
        writes: list[Write] = [
            _head_put(head, head.log.written(head.log.written_at, added=len(items))),
            _details_put(head, details),
            *self._expiry.timer(head.space, head.log, retention, ExpireConversation(head.id)),
            *also,
        ]
        if details.external_id:
            writes.append(Put(Row(_external_key(head.space, details.external_id), codec.encode(head.id)), ABSENT))
        items.commit(head.space, head.log, writes)

    def append(
        self,
        head: Head,
        items: Append,
        now_ms: int,
        *also: Write,
        ids_checked: bool = False,
        sent: tuple[Sent, ...] | None = None,
    ) -> None:
        head = replace(self.unpacked(head), sent=head.sent if sent is None else sent)
        writes = [_head_put(head, items.extended(head.space, head.log, now_ms)), *also]
        if items.needs_pack:
            writes.append(self._backend.service(JobQueue).put(UnpackItems(head.id)))
        items.commit(head.space, head.log, writes, ids_checked=ids_checked)

    def unpacked(self, head: Head) -> Head:
        """Give each item its rows, which a change to the items needs. Readers see no difference."""
        for log, writes in unpacking(self._backend, head.space, head.log):
            self._table.transact([put := _head_put(head, log), *writes])
            head = replace(head, log=log, stamp=put.row.stamp)
        return head

    def update(self, head: Head, details: Details, now_ms: int) -> None:
        """`details` keeps the `external_id` that the conversation has."""
        self._table.transact([_head_put(head, head.log.written(now_ms)), _details_put(head, details)])

    def set_external_id(self, head: Head, details: Details, external_id: str | None) -> None:
        """Give a conversation that has no `external_id` a free one, or with None take its own away."""
        writes: list[Write] = [_head_put(head, head.log), _details_put(head, replace(details, external_id=external_id))]
        if external_id:
            writes.append(Put(Row(_external_key(head.space, external_id), codec.encode(head.id)), ABSENT))
        if details.external_id:
            writes.append(Delete(_external_key(head.space, details.external_id)))
        self._table.transact(writes)

    def delete_item(self, head: Head, number: int, item: StoredItem, now_ms: int) -> None:
        head = self.unpacked(head)
        removal = item_removal(self._backend, head.space, head.log, number, item)
        self._table.transact([_head_put(head, head.log.written(now_ms)), *removal])

    def delete(self, head: Head) -> None:
        writes: list[Write] = [
            Delete(head_key(head.id), head.stamp, erases=True),
            Delete(_details_key(head.space, head.id)),
            log_purge(self._backend, head.space, [head.log]),
        ]
        if external_id := self.details(head).external_id:
            writes.append(Delete(_external_key(head.space, external_id)))
        self._table.transact(writes)

    def purge_some(self, space: Space) -> bool:
        """Remove some heads of an erased scope, and then the rows that led to them. Return whether there were any."""
        walk = self._table.rows(_partition(space), batch=MAX_TRANSACTION_WRITES)
        rows = list(islice(walk, MAX_TRANSACTION_WRITES))
        if heads := self._heads(space, [row for row in rows if row.key.sort.startswith(_DETAILS)]).values():
            self._table.transact([Delete(head_key(head.id), head.stamp) for head in heads])
        if rows:
            self._table.erase([row.key for row in rows])
        return bool(rows)

    def _heads(self, space: Space, details: Sequence[Row]) -> dict[Key, Head]:
        """Return heads by the keys of their details. After an erase, an import may have given an id a new space."""
        rows = self._table.get_many(head_key(row.key.sort.removeprefix(_DETAILS)) for row in details)
        return {_details_key(space, head.id): head for head in map(to_head, rows.values()) if head.space == space}


def _head_put(head: Head, log: Log) -> Put:
    return Put(Row(head_key(head.id), codec.encode(replace(head, log=log, stamp=None))), head.stamp)


def _details_put(head: Head, details: Details) -> Put:
    return Put(Row(_details_key(head.space, head.id), codec.encode(details)))


def _partition(space: Space) -> str:
    # Not a `Section`, which an erase empties blindly: that would strand the head of a conversation made just then.
    return space.partition("conversations")


def _details_key(space: Space, conversation_id: str) -> Key:
    return Key(_partition(space), _DETAILS + conversation_id)


def _external_key(space: Space, external_id: str) -> Key:
    return Key(_partition(space), _EXTERNAL + external_id)
