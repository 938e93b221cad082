"""Adding a message to a record, and deleting records."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.blocks.access import BlockGate
from memhold.blocks.finding import Filter, RecordFinder
from memhold.blocks.models import DEFAULT_BLOCK, UNNAMED_BLOCK, AddedMemory, AddMemory, DeletedMemories, MemoryFilters
from memhold.blocks.records import Record, RecordId
from memhold.blocks.replies import memories, record_fields
from memhold.blocks.repository import RECORDS_PER_DELETE, BlockRepository
from memhold.deadlines import Deadline, OutOfTime
from memhold.errors import InvalidParameter, MemholdError
from memhold.itemlog.reading import LogReader
from memhold.itemlog.records import Log, StoredItem
from memhold.itemlog.turns import Turns
from memhold.itemlog.writing import Append, NewItem
from memhold.logs import log_failure
from memhold.paging import take_page
from memhold.reply import Reply
from memhold.scopes.idempotency import Receipt
from memhold.scopes.space import Space
from memhold.table.base import Conflict, OutcomeUnknown, TableError
from memhold.table.retry import retry_conflicts

_ECHOED_MESSAGES, _ECHOED_BYTES = 20, 1_000_000
# Leaves time to answer within API Gateway's 30 s.
_DELETE_SECONDS = 25.0


class BlockWriter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._block_gate = backend.service(BlockGate)
        self._records = backend.service(BlockRepository)
        self._turns = backend.service(Turns)
        self._clock = backend.clock

    def add(self, caller: Caller, request: AddMemory) -> Reply[AddedMemory]:
        if request.conversation is None:
            raise InvalidParameter("conversationId", "is required, unless the older id is given")
        access = self._block_gate.open(caller, request.workflow, Privilege.WRITE, creating=True)
        space, retention = self._gate.space_to_write(access), access.store.retention
        record_id = RecordId(request.workflow, request.conversation, request.block_id or DEFAULT_BLOCK)
        message = NewItem.of({"role": request.role, "content": request.content})
        append, new_record = (
            Append(self._backend, [message]),
            Record(record_id, access.store.full_name, Log.new(self._clock(), retention)),
        )
        receipt = None
        if key := caller.idempotency_key:
            body = request.role, request.content, request.block_name
            receipt = Receipt(space, access.identity.principal, ("block", *record_id), key, body, tuple[str, int])

        def reply(log: Log | None, number: int, stored_name: str) -> Reply[AddedMemory]:
            # A caller who cannot read gets back only what it sent.
            name = request.block_name or (stored_name if access.can_read else None)
            data = self._newest(space, log if access.can_read else None, number, message)
            return Reply({"success": True, "memories": [record_fields(record_id, name, number + 1, data)]})

        def attempt() -> Reply[AddedMemory]:
            found, name, receipt_row = self._records.get_with(space, record_id, receipt.key if receipt else None)
            now, stored_name = self._clock(), name.text if name else UNNAMED_BLOCK
            live = found if found and found.log.is_live(retention, now) else None
            if receipt and (earlier := receipt.earlier_outcome(receipt_row, now)):
                log_id, number = earlier
                return reply(live.log if live and live.log.id == log_id else None, number, stored_name)
            if found and not live:
                self._records.delete(space, [found])
            record = live or new_record
            if request.role == "system" and record.first_system is None:
                record = replace(record, first_system=record.log.length)
            # Read first: a failure after the commit would be answered as if nothing had been written.
            added = reply(record.log, record.log.length, stored_name)
            also = self._records.naming(space, record_id, name, request.block_name)
            also += [receipt.put((record.log.id, record.log.length), now)] if receipt else []
            self._records.append(space, record, append, retention, now, *also)
            return added

        with suppress(Conflict):
            return attempt()
        return self._turns.retry((space, record_id), attempt)

    def delete(self, caller: Caller, request: MemoryFilters) -> DeletedMemories:
        wanted = Filter(request.workflow, request.conversation, request.block_id, request.block_name)
        if wanted == Filter(request.workflow):
            raise InvalidParameter("conversationId, id, blockId or blockName", "is required: a delete needs a filter")
        access = self._block_gate.open(caller, request.workflow, Privilege.WRITE)
        now, count = self._clock(), 0
        try:
            for record in self._delete_matches(access.space, wanted) if access.space else ():
                count += record.log.is_live(access.store.retention, now)
        except (TableError, OutOfTime) as error:
            if isinstance(error, OutcomeUnknown) or (isinstance(error, TableError) and not count):
                raise
            log_failure("a bulk delete", error)
            # Not the database's own error, whose status would say that nothing was written.
            raise MemholdError(f"the delete stopped after {memories(count)}; repeat it to delete the rest") from None
        return DeletedMemories(message=f"Deleted {memories(count)}", deleted_count=count)

    def _newest(self, space: Space, log: Log | None, number: int, message: NewItem) -> list[msgspec.Raw]:
        """Return the message that has `number`, after as many of those before it as an add shows."""
        reader = LogReader(self._backend.table, space)
        earlier = reader.walk(log, range(number)[::-1][: _ECHOED_MESSAGES - 1]) if log else ()
        newest = [StoredItem(cost=message.cost, body=message.body), *earlier]
        page, _ = take_page(newest, _ECHOED_MESSAGES, lambda item: item.cost, _ECHOED_BYTES)
        return reader.bodies(page[::-1])

    def _delete_matches(self, space: Space, wanted: Filter) -> Iterator[Record]:
        """Yield each record once it is deleted."""
        finder, deadline = RecordFinder(self._backend.table, space), Deadline(_DELETE_SECONDS)
        records = (match.record for match in finder.matches(wanted))
        while some := list(islice(records, RECORDS_PER_DELETE)):
            yield from self._delete_some(space, some, deadline)

    def _delete_some(self, space: Space, records: Sequence[Record], deadline: Deadline) -> Iterator[Record]:
        deadline.check()
        with suppress(Conflict):
            self._records.delete(space, records)
            yield from records
            return
        # One of them is being written to, and must not hold up the others.
        for record in records:
            deadline.check()
            yield from self._delete_latest(space, record.id)

    def _delete_latest(self, space: Space, record_id: RecordId) -> list[Record]:
        def attempt() -> list[Record]:
            if found := RecordFinder(self._backend.table, space).get([record_id]):
                self._records.delete(space, found)
            return found

        return retry_conflicts(attempt)
