"""Writing block records, and the lookups that lead to them."""

from collections.abc import Sequence

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.blocks.models import UNNAMED_BLOCK
from memhold.blocks.records import (
    BlockName,
    Record,
    RecordId,
    by_block_key,
    by_name_key,
    name_key,
    record_key,
    to_name,
    to_record,
)
from memhold.itemlog.expiry import Expiry
from memhold.itemlog.writing import Append, log_purge
from memhold.jobs.queue import Job
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table import codec
from memhold.table.base import ABSENT, Delete, Key, Put, Row, Write
from memhold.table.limits import MAX_TRANSACTION_WRITES

# Each takes two writes, and their purge one.
RECORDS_PER_DELETE = (MAX_TRANSACTION_WRITES - 1) // 2


class ExpireRecord(Job, frozen=True, tag="expire-block-record"):
    space: Space
    record_id: RecordId


class BlockRepository:
    """Each write raises `Conflict` if a record has changed since it was read."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._table = backend.table
        self._expiry = backend.service(Expiry)

    def get_with(
        self, space: Space, record_id: RecordId, also: Key | None = None
    ) -> tuple[Record | None, BlockName | None, Row | None]:
        """Read a record, its block's name and one more row, in one round trip. The record may have expired."""
        record, name = record_key(space, *record_id), name_key(space, record_id.workflow, record_id.block)
        rows = self._table.get_many([record, name, *([also] if also else [])])
        return (
            to_record(rows[record]) if record in rows else None,
            to_name(rows[name]) if name in rows else None,
            rows.get(also) if also else None,
        )

    def append(
        self, space: Space, record: Record, messages: Append, retention: Retention, now_ms: int, *also: Write
    ) -> None:
        """Add to a record, or create one that has no stamp. Creating one needs the writes of `naming` in `also`."""
        log = record.log.written(now_ms, added=len(messages))
        row = Row(record_key(space, *record.id), codec.encode(replace(record, log=log, stamp=None)))
        writes: list[Write] = [Put(row, record.stamp), *also]
        if record.stamp is ABSENT:
            writes.append(Put(_lookup(by_block_key(space, record.id))))
            writes += self._expiry.timer(space, log, retention, ExpireRecord(space, record.id))
        messages.commit(space, record.log, writes)

    def naming(self, space: Space, record_id: RecordId, found: BlockName | None, given: str | None) -> list[Write]:
        """Return the writes that name the record's block. Mostly there are none, so its records share no row."""
        if found and given in (None, found.text):
            return []
        workflow, block, name = record_id.workflow, record_id.block, given or UNNAMED_BLOCK
        return [
            Put(Row(name_key(space, workflow, block), codec.encode(name)), found.stamp if found else ABSENT),
            Put(_lookup(by_name_key(space, workflow, name, block))),
            *([Delete(by_name_key(space, workflow, found.text, block))] if found else []),
        ]

    def delete(self, space: Space, records: Sequence[Record]) -> None:
        """Delete up to `RECORDS_PER_DELETE` records, all or none."""
        writes: list[Write] = [log_purge(self._backend, space, [record.log for record in records])]
        for record in records:
            writes.append(Delete(record_key(space, *record.id), record.stamp, erases=True))
            writes.append(Delete(by_block_key(space, record.id)))
        self._table.transact(writes)


def _lookup(key: Key) -> Row:
    return Row(key, codec.encode(None))
