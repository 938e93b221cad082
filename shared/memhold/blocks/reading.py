"""Getting records, a page at a time, and listing a scope's workflows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from memhold.blocks.cursor import Cursor, Rest, read_token, write_token
from memhold.blocks.finding import Filter, Match, RecordFinder
from memhold.blocks.keys import RecordId
from memhold.blocks.records import Record
from memhold.storage.backend import Backend
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import Log, StoredItem
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts
from memhold.storage.window import Window
from memhold.tenancy.access import ScopeAccess
from memhold.wire.fields import MAX_ID_BYTES
from memhold.wire.paging import REPLY_BUDGET, PageOf, PageTokens, take_page

_RECORDS_PER_PAGE = 1000
_RECORDS_PER_PREFETCH = 100
_WORKFLOWS_PER_PAGE = 100
_TIME_COST = 32


class _History(NamedTuple):
    """The messages of a record from `start` up to `length`."""

    match: Match
    start: int
    length: int


class ShownRecord(NamedTuple):
    """A record with some of its messages, as JSON."""

    id: RecordId
    log: Log
    # None for a caller who may not read it.
    block_name: str | None
    message_count: int
    messages: Sequence[msgspec.Raw] = ()
    # Whether its history goes on in the next page.
    is_partial: bool = False
    # Of the messages, in a page.
    times: Sequence[int] = ()


@dataclass
class BlockReader:
    backend: Backend

    def page(
        self,
        access: ScopeAccess,
        wanted: Filter,
        last_messages: int | None,
        token: str | None,
        cost: Callable[[ShownRecord], int],
    ) -> PageOf[ShownRecord]:
        """`cost` says what a record takes of the reply's budget, apart from its messages."""
        tokens = PageTokens("blocks", access.store.id, access.scope, wanted, last_messages, field="pageToken")
        start, window = read_token(tokens, token, wanted), access.store.retention.conversations
        if (space := access.space) is None:
            return PageOf([])
        records, cursor = retry_conflicts(
            lambda: self._fill(space, self._histories(space, window, wanted, start), last_messages, cost)
        )
        return PageOf(records, write_token(tokens, cursor) if cursor else None)

    def workflows(self, access: ScopeAccess, token: str | None) -> PageOf[str]:
        tokens = PageTokens("workflows", access.store.id, access.scope, field="pageToken")
        if (after := tokens.cursor(token)) and len(after.encode()) > MAX_ID_BYTES:
            raise tokens.refusal()
        found = self._workflows(access.space, access.store.retention.conversations, after) if access.space else ()
        return tokens.page(found, _WORKFLOWS_PER_PAGE, str)

    def _workflows(self, space: Space, window: Window, after: str | None) -> Iterator[str]:
        finder, now = RecordFinder(self.backend.table, space), self.backend.clock()
        while record := next((each for each in finder.records_past(after) if each.log.is_live(window, now)), None):
            yield (after := record.id.workflow)

    def _histories(self, space: Space, window: Window, wanted: Filter, cursor: Cursor | None) -> Iterator[_History]:
        finder, now = RecordFinder(self.backend.table, space), self.backend.clock()
        if cursor and (rest := cursor.rest):
            for match in finder.with_names(finder.get([cursor.last])):
                # A record that was deleted and made again is not the rest of the old one.
                if (log := match.record.log).id == rest.log_id and log.is_live(window, now):
                    yield _History(match, rest.start, min(rest.length, log.length))
        for match in finder.matches(wanted, cursor.last if cursor else None):
            if match.record.log.is_live(window, now):
                yield _History(match, 0, match.record.log.length)

    def _fill(
        self, space: Space, histories: Iterator[_History], last_messages: int | None, cost: Callable[[ShownRecord], int]
    ) -> tuple[list[ShownRecord], Cursor | None]:
        """Only a history that does not fit a page of its own is split."""
        reader, budget = LogReader(self.backend.table, space), REPLY_BUDGET
        page: list[tuple[ShownRecord, list[StoredItem]]] = []
        cursor = None
        for history in _prefetching(reader, histories):
            if len(page) == _RECORDS_PER_PAGE:
                break
            (record, name), runs = history.match, _runs(history, last_messages)
            budget -= cost(shown := ShownRecord(record.id, record.log, name, history.length))
            walk = chain.from_iterable(reader.walk(record.log, numbers) for numbers in runs)
            messages, cut = take_page(walk, history.length, lambda item: item.cost + _TIME_COST, budget)
            budget -= sum(message.cost + _TIME_COST for message in messages)
            if page and (cut or budget < 0):
                break
            page.append((shown._replace(is_partial=cut, times=[*map(record.log.time_of, messages)]), messages))
            cursor = Cursor(record.id)
            if cut:
                start = next(islice(chain(*runs), len(messages), None))
                cursor = Cursor(record.id, Rest(record.log.id, start, history.length))
                break
        else:
            cursor = None
        bodies = iter(reader.bodies([message for _, messages in page for message in messages]))
        return [shown._replace(messages=list(islice(bodies, len(messages)))) for shown, messages in page], cursor


def _prefetching(reader: LogReader, histories: Iterator[_History]) -> Iterator[_History]:
    while some := list(islice(histories, _RECORDS_PER_PREFETCH)):
        reader.prefetch(history.match.record.log for history in some)
        yield from some


def _runs(history: _History, last_messages: int | None) -> list[range]:
    """Return the numbers of the messages to show, as runs in order."""
    record, length = history.match.record, history.length
    runs = [range(length)] if last_messages is None else _window(record, length, last_messages)
    return [range(max(run.start, history.start), run.stop) for run in runs]


def _window(record: Record, length: int, others: int) -> list[range]:
    """The first system message, and the newest `others` beside it."""
    start, system = max(0, length - others), record.first_system
    if system is None or system >= length:
        return [range(start, length)]
    if system >= start:
        return [range(max(0, start - 1), length)]
    return [range(system, system + 1), range(start, length)]
