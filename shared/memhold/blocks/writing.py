"""Adding a message to a record, and deleting records."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import msgspec
from msgspec.structs import replace

from memhold.blocks.finding import Filter, RecordFinder
from memhold.blocks.keys import RecordId
from memhold.blocks.models import UNNAMED_BLOCK, Role
from memhold.blocks.reading import ShownRecord
from memhold.blocks.records import BlockName, Record
from memhold.blocks.repository import RECORDS_PER_DELETE, BlockRepository
from memhold.errors import MemholdError
from memhold.logs import log_failure
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit, Committer
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import Log, StoredItem
from memhold.storage.itemlog.writing import NewItem
from memhold.storage.receipts import Once
from memhold.storage.space import Space
from memhold.storage.table.base import Conflict, OutcomeUnknown, TableError
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes
from memhold.wire.paging import take_page

_ECHOED_MESSAGES, _ECHOED_BYTES = 20, 1_000_000


def memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count} memories"


@dataclass
class BlockWriter:
    backend: Backend
    committer: Committer
    scopes: Scopes
    rows: BlockRepository

    def add(
        self, access: ScopeAccess, record_id: RecordId, role: Role, content: str, block_name: str | None
    ) -> ShownRecord:
        """Return the record with its newest messages. A caller who cannot read gets back only what it sent."""
        space, window = self.scopes.space_to_write(access), access.store.retention.conversations
        message = NewItem.of({"role": role, "content": content})
        new_record = Record(record_id, access.store.full_name, Log.new(self.backend.clock(), window))

        def shown(log: Log, number: int, name: BlockName | None, *, is_there: bool = True) -> ShownRecord:
            stored_name = (name.text if name else UNNAMED_BLOCK) if access.can_read else None
            newest = self._newest(space, log if access.can_read and is_there else None, number, message)
            return ShownRecord(record_id, log, block_name or stored_name, number + 1, newest)

        def write(commit: Commit) -> ShownRecord:
            record, name = self.rows.get(space, record_id)
            if record and not record.log.is_live(window, commit.now):
                with self.committer.step(space) as first:
                    self.rows.delete(first, [record])
                record = None
            record = record or new_record
            if role == "system" and record.first_system is None:
                record = replace(record, first_system=record.log.length)
            self.rows.append(commit, record, [message], commit.now, access.store.retention)
            commit.add(*self.rows.naming(space, record_id, name, block_name))
            commit.outcome = record.log.id, record.log.length
            return shown(record.log, record.log.length, name)

        def replay(first: tuple[str, int]) -> ShownRecord:
            record, name = self.rows.get(space, record_id)
            log = (record or new_record).log
            return shown(log, first[1], name, is_there=log.id == first[0] and log.is_live(window, self.backend.clock()))

        key = access.request_key
        once = key and Once(key, ("block", *record_id), (role, content, block_name), replay)
        return self.committer.run(space, write, once, lock=(space, record_id))

    def delete(self, access: ScopeAccess, wanted: Filter) -> int:
        """Return how many records went."""
        now, count = self.backend.clock(), 0
        try:
            for record in self._delete_matches(access.space, wanted) if access.space else ():
                count += record.log.is_live(access.store.retention.conversations, now)
        except TableError as error:
            if isinstance(error, OutcomeUnknown) or not count:
                raise
            log_failure("a bulk delete", error)
            # Some records are already deleted, and the database's own error would say that nothing was written.
            raise MemholdError(f"the delete stopped after {memories(count)}; repeat it to delete the rest") from None
        return count

    def _newest(self, space: Space, log: Log | None, number: int, message: NewItem) -> list[msgspec.Raw]:
        """Return the message that has `number`, after as many of those before it as an add shows."""
        reader = LogReader(self.backend.table, space)
        earlier = reader.walk(log, range(number)[::-1][: _ECHOED_MESSAGES - 1]) if log else ()
        newest = [StoredItem(cost=message.cost, body=message.body), *earlier]
        page, _ = take_page(newest, _ECHOED_MESSAGES, lambda item: item.cost, _ECHOED_BYTES)
        return reader.bodies(page[::-1])

    def _delete_matches(self, space: Space, wanted: Filter) -> Iterator[Record]:
        """Yield each record once it is deleted."""
        records = (match.record for match in RecordFinder(self.backend.table, space).matches(wanted))
        while some := list(islice(records, RECORDS_PER_DELETE)):
            try:
                with self.committer.step(space) as commit:
                    self.rows.delete(commit, some)
                yield from some
            except Conflict:
                # One of them is being written to, and must not hold up the others.
                for record in some:
                    yield from self.committer.run(space, partial(self._delete_latest, record.id))

    def _delete_latest(self, record_id: RecordId, commit: Commit) -> list[Record]:
        if found := RecordFinder(self.backend.table, commit.space).get([record_id]):
            self.rows.delete(commit, found)
        return found
