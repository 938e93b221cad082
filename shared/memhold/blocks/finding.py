"""Finding the records that match a filter, by reading about as many rows as there are matches."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from memhold.blocks.keys import SEPARATOR, RecordId, by_block_key, by_name_key, name_key, record_key
from memhold.blocks.models import UNNAMED_BLOCK
from memhold.blocks.records import Record, to_name, to_record
from memhold.storage.space import Space
from memhold.storage.table.base import Key, Row, Table

_PER_REQUEST = 100
# Sorts after the separator, and before all that can come next in a longer id.
_PAST_SEPARATOR = chr(ord(SEPARATOR) + 1)


class Filter(NamedTuple):
    workflow: str
    conversation: str | None = None
    block: str | None = None
    name: str | None = None


class Match(NamedTuple):
    record: Record
    block_name: str


class RecordFinder:
    """For one request. It finds expired records too."""

    def __init__(self, table: Table, space: Space) -> None:
        self._table = table
        self._space = space
        self._names: dict[Key, str] = {}

    def matches(self, wanted: Filter, after: RecordId | None = None) -> Iterator[Match]:
        """Walk lazily: by block and then conversation if the filter has a block or a name, else the other way round."""
        records = self._candidates(wanted, after)
        while some := list(islice(records, _PER_REQUEST)):
            yield from (match for match in self.with_names(some) if wanted.name in (None, match.block_name))

    def get(self, record_ids: Iterable[RecordId]) -> list[Record]:
        keys = [record_key(self._space, *record_id) for record_id in record_ids]
        rows = self._table.get_many(keys)
        return [to_record(rows[key]) for key in keys if key in rows]

    def with_names(self, records: list[Record]) -> list[Match]:
        keys = [name_key(self._space, record.id.workflow, record.id.block) for record in records]
        if unread := set(keys) - self._names.keys():
            rows = self._table.get_many(unread)
            self._names |= {key: to_name(rows[key]).text if key in rows else UNNAMED_BLOCK for key in unread}
        return [Match(record, self._names[key]) for record, key in zip(records, keys, strict=True)]

    def every_record(self, after: RecordId | None = None) -> Iterator[Record]:
        """Walk the records of all the scope's workflows."""
        return map(to_record, self._rows(record_key(self._space), after and record_key(self._space, *after)))

    def records_past(self, workflow: str | None) -> Iterator[Record]:
        """Walk from the next workflow on, a few rows at a time."""
        after = record_key(self._space, workflow + _PAST_SEPARATOR) if workflow else None
        return map(to_record, self._rows(record_key(self._space), after, batch=10))

    def _candidates(self, wanted: Filter, after: RecordId | None) -> Iterator[Record]:
        if wanted.block is None and wanted.name is None:
            parts = [wanted.workflow, wanted.conversation] if wanted.conversation else [wanted.workflow]
            rows = self._rows(record_key(self._space, *parts, ""), after and record_key(self._space, *after))
            yield from map(to_record, rows)
            return
        ids = chain.from_iterable(self._in_block(wanted, block, after) for block in self._blocks(wanted, after))
        while some := list(islice(ids, _PER_REQUEST)):
            yield from self.get(some)

    def _blocks(self, wanted: Filter, after: RecordId | None) -> Iterator[str]:
        if wanted.block:
            yield wanted.block
        elif wanted.name:
            start = by_name_key(self._space, wanted.workflow, wanted.name, after.block) if after else None
            if after:
                yield after.block
            yield from map(_last_part, self._rows(by_name_key(self._space, wanted.workflow, wanted.name, ""), start))

    def _in_block(self, wanted: Filter, block: str, after: RecordId | None) -> Iterator[RecordId]:
        start = by_block_key(self._space, after) if after and after.block == block else None
        if wanted.conversation is None:
            rows = self._rows(by_block_key(self._space, RecordId(wanted.workflow, "", block)), start)
            yield from (RecordId(wanted.workflow, _last_part(row), block) for row in rows)
        elif start is None:
            yield RecordId(wanted.workflow, wanted.conversation, block)

    def _rows(self, prefix: Key, after: Key | None, batch: int = _PER_REQUEST) -> Iterator[Row]:
        return self._table.rows(prefix.partition, prefix=prefix.sort, after=after.sort if after else None, batch=batch)


def _last_part(row: Row) -> str:
    return row.key.sort.rpartition(SEPARATOR)[2]
