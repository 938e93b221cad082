"""Writing block records, and the lookups that lead to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from memhold.blocks.finding import RecordFinder
from memhold.blocks.keys import RecordId, by_block_key, by_name_key, name_key, record_key
from memhold.blocks.models import UNNAMED_BLOCK
from memhold.blocks.records import BlockName, Record, to_name, to_record
from memhold.storage.commit import Commit
from memhold.storage.itemlog.writing import NewItem, append_items, mark_items, purge_logs, timer_rows
from memhold.storage.jobs.queue import Job
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Delete, Key, Put, Row, Table, Write
from memhold.storage.table.limits import MAX_TRANSACTION_WRITES
from memhold.tenancy.expiry import Owner, RetainLogs
from memhold.tenancy.retention import Retention

# Each takes two writes, and their purge two.
RECORDS_PER_DELETE = (MAX_TRANSACTION_WRITES - 2) // 2


class ExpireRecord(Job, frozen=True, tag="expire-block-record"):
    space: Space
    record_id: RecordId


class RetainRecords(RetainLogs, frozen=True, tag="retain-block-records"):
    after: RecordId | None = None


@dataclass
class BlockRepository:
    """Each change makes its commit fail with `Conflict` if a record has changed since it was read."""

    table: Table

    def get(self, space: Space, record_id: RecordId) -> tuple[Record | None, BlockName | None]:
        """Read a record, which may have expired, and its block's name in one round trip."""
        record, name = record_key(space, *record_id), name_key(space, record_id.workflow, record_id.block)
        rows = self.table.get_many([record, name])
        return to_record(rows[record]) if record in rows else None, to_name(rows[name]) if name in rows else None

    def append(self, commit: Commit, record: Record, messages: Sequence[NewItem], at_ms: int, kept: Retention) -> None:
        """Add to a record, or create one that has no stamp. Creating one needs the writes of `naming` too."""
        space, log = commit.space, append_items(commit, record.log, messages, at_ms)
        commit.add(
            Put(Row(record_key(space, *record.id), codec.encode(replace(record, log=log, stamp=None))), record.stamp)
        )
        if record.stamp is ABSENT:
            timers = timer_rows(space, log, kept.conversations, ExpireRecord(space, record.id))
            commit.add(*map(Put, [_lookup(by_block_key(space, record.id)), *timers]))
        if kept.search_conversations:
            mark_items(commit, record.folder, record.log, messages)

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

    def delete(self, commit: Commit, records: Sequence[Record]) -> None:
        """Delete up to `RECORDS_PER_DELETE` records."""
        purge_logs(commit, {record.folder: record.log for record in records})
        for record in records:
            commit.add(Delete(record_key(commit.space, *record.id), record.stamp, erases=True))
            commit.add(Delete(by_block_key(commit.space, record.id)))

    def owner(self, job: ExpireRecord) -> Owner | None:
        for record in RecordFinder(self.table, job.space).get([job.record_id]):
            return Owner(record.store_name, job.space, record.log, partial(self.delete, records=[record]))
        return None

    def expiry_jobs(self, space: Space, after: RecordId | None) -> Iterator[tuple[RecordId, Job]]:
        records = RecordFinder(self.table, space).every_record(after)
        return ((record.id, ExpireRecord(space, record.id)) for record in records)


def _lookup(key: Key) -> Row:
    return Row(key, codec.encode(None))
