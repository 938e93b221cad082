"""Getting records, a page at a time, and listing a scope's workflows."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from memhold.access.caller import Caller
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.blocks.access import BlockGate
from memhold.blocks.cursor import Cursor, Rest, read_token, write_token
from memhold.blocks.finding import Filter, Match, RecordFinder
from memhold.blocks.models import GetMemories, ListWorkflows, MemoryPage, Workflow, WorkflowPage
from memhold.blocks.records import Record
from memhold.blocks.replies import memories, record_fields
from memhold.fields import MAX_ID_BYTES, from_ms
from memhold.itemlog.reading import LogReader
from memhold.itemlog.records import StoredItem
from memhold.paging import REPLY_BUDGET, Listing, json_cost, take_page
from memhold.reply import Reply
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table.retry import retry_conflicts

_RECORDS_PER_PAGE = 1000
_RECORDS_PER_PREFETCH = 100
_WORKFLOWS_PER_PAGE = 100


class _History(NamedTuple):
    """The messages of a record from `start` up to `length`."""

    match: Match
    start: int
    length: int


class BlockReader:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._gate = backend.service(BlockGate)
        self._clock = backend.clock

    def get(self, caller: Caller, request: GetMemories) -> Reply[MemoryPage]:
        wanted = Filter(request.workflow, request.conversation, request.block_id, request.block_name)

        def attempt() -> Reply[MemoryPage]:
            access = self._gate.open(caller, request.workflow, Privilege.READ)
            listing = Listing("blocks", access.store.id, access.scope, wanted, request.last_messages, field="pageToken")
            cursor = read_token(listing, request.page_token, wanted)
            records: list[dict[str, object]] = []
            if space := access.space:
                histories = self._histories(space, access.store.retention, wanted, cursor)
                records, cursor = self._page(space, histories, request)
            more = {"nextPageToken": write_token(listing, cursor)} if space and cursor else {}
            message = f"Found {memories(len(records))}" + ("; send nextPageToken as pageToken for more" if more else "")
            return Reply({"success": True, "memories": records, "message": message, **more})

        return retry_conflicts(attempt)

    def workflows(self, caller: Caller, request: ListWorkflows) -> WorkflowPage:
        access = self._gate.open(caller, None, Privilege.READ)
        listing = Listing("workflows", access.store.id, access.scope, field="pageToken")
        after = listing.cursor(request.page_token)
        if after and len(after.encode()) > MAX_ID_BYTES:
            raise listing.refusal()
        found = self._workflows(access.space, access.store.retention, after) if access.space else ()
        page, more = take_page(found, _WORKFLOWS_PER_PAGE)
        return WorkflowPage(
            workflows=[Workflow(workflow_id=workflow) for workflow in page],
            next_page_token=listing.token(page[-1]) if more else None,
        )

    def _workflows(self, space: Space, retention: Retention, after: str | None) -> Iterator[str]:
        finder, now = RecordFinder(self._table, space), self._clock()
        while record := next((each for each in finder.records_past(after) if each.log.is_live(retention, now)), None):
            yield (after := record.id.workflow)

    def _histories(
        self, space: Space, retention: Retention, wanted: Filter, cursor: Cursor | None
    ) -> Iterator[_History]:
        finder, now = RecordFinder(self._table, space), self._clock()
        if cursor and (rest := cursor.rest):
            for match in finder.with_names(finder.get([cursor.last])):
                # A record that was deleted and made again is not the rest of the old one.
                if (log := match.record.log).id == rest.log_id and log.is_live(retention, now):
                    yield _History(match, rest.start, min(rest.length, log.length))
        for match in finder.matches(wanted, cursor.last if cursor else None):
            if match.record.log.is_live(retention, now):
                yield _History(match, 0, match.record.log.length)

    def _page(
        self, space: Space, histories: Iterator[_History], request: GetMemories
    ) -> tuple[list[dict[str, object]], Cursor | None]:
        """Only a history that does not fit a page of its own is split."""
        reader, budget = LogReader(self._table, space), REPLY_BUDGET
        page: list[tuple[dict[str, object], list[StoredItem]]] = []
        cursor = None
        for history in _prefetching(reader, histories):
            if len(page) == _RECORDS_PER_PAGE:
                break
            record, fields = history.match.record, _fields(history, request.timestamps)
            runs = _runs(history, request.last_messages)
            budget -= json_cost(msgspec.json.encode(fields)) + 1
            walk = chain.from_iterable(reader.walk(record.log, numbers) for numbers in runs)
            messages, cut = take_page(walk, history.length, lambda item: item.cost, budget)
            budget -= sum(message.cost for message in messages)
            if page and (cut or budget < 0):
                break
            page.append((fields, messages))
            cursor = Cursor(record.id)
            if cut:
                fields["partial"] = True
                start = next(islice(chain(*runs), len(messages), None))
                cursor = Cursor(record.id, Rest(record.log.id, start, history.length))
                break
        else:
            cursor = None
        bodies = iter(reader.bodies([message for _, messages in page for message in messages]))
        return [fields | {"data": list(islice(bodies, len(messages)))} for fields, messages in page], cursor


def _prefetching(reader: LogReader, histories: Iterator[_History]) -> Iterator[_History]:
    while some := list(islice(histories, _RECORDS_PER_PREFETCH)):
        reader.prefetch(history.match.record.log for history in some)
        yield from some


def _runs(history: _History, last_messages: int | None) -> list[range]:
    """Return the numbers of the messages to show, as runs in order."""
    runs = (
        [range(history.length)]
        if last_messages is None
        else _window(history.match.record, history.length, last_messages)
    )
    return [range(max(run.start, history.start), run.stop) for run in runs]


def _window(record: Record, length: int, others: int) -> list[range]:
    """The first system message, and the newest `others` beside it."""
    start, system = max(0, length - others), record.first_system
    if system is None or system >= length:
        return [range(start, length)]
    if system >= start:
        return [range(max(0, start - 1), length)]
    return [range(system, system + 1), range(start, length)]


def _fields(history: _History, timestamps: bool) -> dict[str, object]:
    record, name = history.match
    fields = record_fields(record.id, name, history.length)
    if timestamps:
        fields |= {"createTime": from_ms(record.log.created_at), "updateTime": from_ms(record.log.written_at)}
    return fields
