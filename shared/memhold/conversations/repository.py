"""A conversation's rows, apart from its items. Every write rewrites its head, so that is kept small."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from memhold.conversations.keys import DETAILS, conversations_partition, details_key, external_key, head_key
from memhold.conversations.retries import Sent
from memhold.deadlines import Deadline
from memhold.storage.commit import Commit, Committer
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import Log, StoredItem
from memhold.storage.itemlog.said import HEADING, Folder
from memhold.storage.itemlog.writing import (
    NewItem,
    append_items,
    mark_items,
    purge_logs,
    remove_item,
    timer_rows,
    unpack_some,
)
from memhold.storage.jobs.queue import Job
from memhold.storage.markers import Touched
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Conflict, Delete, Key, Put, Row, Table
from memhold.storage.table.limits import MAX_TRANSACTION_WRITES
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.expiry import Owner, RetainLogs
from memhold.tenancy.retention import Retention


class Head(msgspec.Struct, frozen=True, array_like=True):
    id: str
    store_name: str
    space: Space
    log: Log
    # The row's, once it has been read.
    stamp: str | None = ABSENT
    sent: tuple[Sent, ...] = ()

    @property
    def folder(self) -> Folder:
        return Folder.of(self.log, self.id)


class Details(msgspec.Struct, frozen=True):
    metadata: dict[str, str]
    scope_kind: str | None = None
    external_id: str | None = None


class ItemChange(NamedTuple):
    added: Sequence[NewItem] = ()
    # Each with its number.
    removed: Sequence[tuple[int, StoredItem]] = ()
    # Whether the caller has made sure that no live item has an added one's id.
    ids_checked: bool = True


class ExpireConversation(Job, frozen=True, tag="expire-conversation"):
    conversation_id: str


class UnpackItems(Job, frozen=True, tag="unpack-items"):
    conversation_id: str


class RetainConversations(RetainLogs, frozen=True, tag="retain-conversations"):
    after: str | None = None


def to_head(row: Row) -> Head:
    return replace(codec.decode(row.data, Head), stamp=row.stamp)


@dataclass
class ConversationRepository:
    """Each change makes its commit fail with `Conflict` if the head has changed since it was read."""

    table: Table
    committer: Committer

    def find(self, conversation_id: str) -> Head | None:
        """The conversation may have expired, and its scope or store may have been erased."""
        row = self.table.get(head_key(conversation_id))
        return to_head(row) if row else None

    def find_external(self, space: Space, external_id: str) -> Head | None:
        row = self.table.get(external_key(space, external_id))
        head = self.find(codec.decode(row.data, str)) if row else None
        return head if head and head.space == space else None

    def details(self, head: Head) -> Details:
        return codec.decode(self._details_row(head).data, Details)

    def walk(
        self, space: Space, *, after: str | None = None, reverse: bool = False, batch: int
    ) -> Iterator[tuple[Head, Details]]:
        """Walk a scope's conversations in the order of their ids, expired ones too."""
        start = details_key(space, after).sort if after else None
        rows = self.table.rows(
            conversations_partition(space), prefix=DETAILS, after=start, reverse=reverse, batch=batch
        )
        while some := list(islice(rows, batch)):
            heads = self._heads(space, some)
            yield from ((heads[row.key], codec.decode(row.data, Details)) for row in some if row.key in heads)

    def create(self, commit: Commit, head: Head, details: Details, items: Sequence[NewItem], kept: Retention) -> None:
        """`head` has an empty log. If it has a stamp, it takes the place of that head, whose scope was erased."""
        log = append_items(commit, head.log, items, head.log.written_at)
        commit.add(_head_put(head, log), put := _details_put(head, details))
        commit.add(*map(Put, timer_rows(head.space, log, kept.conversations, ExpireConversation(head.id))))
        if details.external_id:
            commit.add(_external_put(head, details.external_id))
        if kept.search_conversations:
            mark_items(commit, head.folder, head.log, items)
            _mark_heading(commit, head, None, put.row)

    def change_items(self, commit: Commit, head: Head, change: ItemChange, at_ms: int, kept: Retention) -> None:
        head = self.unpacked(head)
        log = append_items(commit, head.log, change.added, at_ms, ids_checked=change.ids_checked)
        for number, item in change.removed:
            log = remove_item(commit, head.folder, log, number, item)
        commit.add(_head_put(head, log))
        if log.pack:
            commit.queue(UnpackItems(head.id))
        if kept.search_conversations:
            mark_items(commit, head.folder, head.log, change.added)

    def unpacked(self, head: Head) -> Head:
        """Give each item its rows, which a change to the items needs. Readers see no difference."""
        reader = LogReader(self.table, head.space)
        while pack := head.log.pack:
            with self.committer.step(head.space) as commit:
                commit.add(put := _head_put(head, log := unpack_some(commit, head.log, pack, reader.packed(pack))))
            head = replace(head, log=log, stamp=put.row.stamp)
        return head

    def unpack(self, job: UnpackItems, deadline: Deadline) -> None:
        retry_conflicts(lambda: (head := self.find(job.conversation_id)) and self.unpacked(head))

    def update(self, commit: Commit, head: Head, metadata: dict[str, str], at_ms: int, kept: Retention) -> Details:
        row = self._details_row(head)
        details = replace(codec.decode(row.data, Details), metadata=metadata)
        commit.add(_head_put(head, head.log.written(at_ms)), put := _details_put(head, details))
        if kept.search_conversations:
            _mark_heading(commit, head, row, put.row)
        return details

    def set_external_id(self, commit: Commit, head: Head, details: Details, external_id: str | None) -> None:
        """Give a conversation that has no `external_id` a free one, or with None take its own away."""
        commit.add(_head_put(head, head.log), _details_put(head, replace(details, external_id=external_id)))
        if external_id:
            commit.add(_external_put(head, external_id))
        if details.external_id:
            commit.add(Delete(external_key(head.space, details.external_id)))

    def delete(self, commit: Commit, head: Head) -> None:
        commit.add(Delete(head_key(head.id), head.stamp, erases=True), Delete(details_key(head.space, head.id)))
        purge_logs(commit, {head.folder: head.log})
        _mark_heading(commit, head, row := self._details_row(head), None)
        if external_id := codec.decode(row.data, Details).external_id:
            commit.add(Delete(external_key(head.space, external_id)))

    def owner(self, job: ExpireConversation) -> Owner | None:
        head = self.find(job.conversation_id)
        return Owner(head.store_name, head.space, head.log, partial(self.delete, head=head)) if head else None

    def expiry_jobs(self, space: Space, after: str | None) -> Iterator[tuple[str, Job]]:
        return ((head.id, ExpireConversation(head.id)) for head, _ in self.walk(space, after=after, batch=100))

    def purge(self, space: Space, deadline: Deadline) -> None:
        """Remove an erased scope's heads, and then the rows that led to them."""
        while retry_conflicts(lambda: self._purge_some(space)):
            deadline.check()

    def _details_row(self, head: Head) -> Row:
        if (row := self.table.get(details_key(head.space, head.id))) is None:
            raise Conflict("the conversation was deleted")
        return row

    def _purge_some(self, space: Space) -> bool:
        walk = self.table.rows(conversations_partition(space), batch=MAX_TRANSACTION_WRITES)
        rows = list(islice(walk, MAX_TRANSACTION_WRITES))
        if heads := self._heads(space, [row for row in rows if row.key.sort.startswith(DETAILS)]).values():
            self.table.transact([Delete(head_key(head.id), head.stamp) for head in heads])
        if rows:
            self.table.erase([row.key for row in rows])
        return bool(rows)

    def _heads(self, space: Space, details: Sequence[Row]) -> dict[Key, Head]:
        """Return heads by the keys of their details. After an erase, an import may have given an id a new space."""
        rows = self.table.get_many(head_key(row.key.sort.removeprefix(DETAILS)) for row in details)
        return {details_key(space, head.id): head for head in map(to_head, rows.values()) if head.space == space}


def _mark_heading(commit: Commit, head: Head, old: Row | None, new: Row | None) -> None:
    """The index holds a heading only for details that have metadata."""
    stamp, replaced = (row.stamp if row and codec.decode(row.data, Details).metadata else None for row in (new, old))
    if stamp or replaced:
        commit.touched_messages.append(Touched(head.folder.path(HEADING), stamp, replaced, erases=new is None))


def _head_put(head: Head, log: Log) -> Put:
    return Put(Row(head_key(head.id), codec.encode(replace(head, log=log, stamp=None))), head.stamp)


def _details_put(head: Head, details: Details) -> Put:
    return Put(Row(details_key(head.space, head.id), codec.encode(details)))


def _external_put(head: Head, external_id: str) -> Put:
    return Put(Row(external_key(head.space, external_id), codec.encode(head.id)), ABSENT)
