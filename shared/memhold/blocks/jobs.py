"""The worker's part: expiring block records."""

from itertools import islice

from memhold.backend import Backend
from memhold.blocks.finding import RecordFinder
from memhold.blocks.records import RecordId
from memhold.blocks.repository import BlockRepository, ExpireRecord
from memhold.deadlines import Deadline
from memhold.itemlog.expiry import Expiry
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.space import Space
from memhold.table.retry import retry_conflicts

_PER_STEP = 100


class RetainRecords(Job, frozen=True, tag="retain-block-records"):
    """Hold each of a scope's records to the store's current TTL."""

    space: Space
    after: RecordId | None = None


def expire_record(backend: Backend, job: ExpireRecord, deadline: Deadline) -> None:
    def attempt() -> None:
        for record in RecordFinder(backend.table, job.space).get([job.record_id]):
            if backend.service(Expiry).review(record.store_name, job.space, record.log, job):
                backend.service(BlockRepository).delete(job.space, [record])

    retry_conflicts(attempt)


def retain_records(backend: Backend, job: RetainRecords, deadline: Deadline) -> RetainRecords | None:
    ids = [record.id for record in islice(RecordFinder(backend.table, job.space).every_record(job.after), _PER_STEP)]
    for record_id in ids:
        expire_record(backend, ExpireRecord(job.space, record_id), deadline)
    return RetainRecords(job.space, ids[-1]) if len(ids) == _PER_STEP else None


def repair_records(backend: Backend, space: Space) -> None:
    """A timer whose stream record was lost has started nothing."""
    backend.table.write_many(put=[backend.service(JobQueue).put(RetainRecords(space)).row])
