"""The job queue: rows in order of when they are due, written in the same transaction as their cause."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, ClassVar, Self

import msgspec

from memhold.deadlines import Deadline
from memhold.storage.keys import JOBS, job_key, time_of
from memhold.storage.table import codec
from memhold.storage.table.base import Put, Row, Table
from memhold.storage.table.shards import sharded_rows


class Job(msgspec.Struct, frozen=True):
    """A subclass sets `tag`, which is stored. It holds ids only, never users' text, since it may outlive an erase.

    Its handler may be cut off anywhere. Unless the job is claimed, it may also run twice at the same time.
    """

    # Whether to run again later, to catch writes that were in flight the first time.
    repeats: ClassVar[bool] = False
    # Whether it holds an erased user's id, which must leave the disk when the job is done.
    names_erased: ClassVar[bool] = False
    # For work that costs money: a worker first claims the job for this long, so that no other starts it.
    claim_seconds: ClassVar[int | None] = None
    # It is given up after so many attempts have failed or been cut off. A purge is never given up.
    most_attempts: ClassVar[int | None] = None


# A handler returns the job that goes on from where it stopped, or None when the work is done.
JobHandler = Callable[[Any, Deadline], Job | None]


class QueuedJob(msgspec.Struct, omit_defaults=True):
    kind: str
    job: msgspec.Raw
    # How often it has been repeated.
    runs: int = 0
    failures: int = 0

    @classmethod
    def of(cls, job: Job, runs: int = 0) -> Self:
        return cls(str(job.__struct_config__.tag), msgspec.Raw(msgspec.msgpack.encode(job)), runs)


class JobQueue:
    def __init__(self, table: Table, clock: Callable[[], int]) -> None:
        self._table = table
        self._clock = clock

    def put(self, job: Job | QueuedJob, *, delay_seconds: float = 0) -> Put:
        """Return the write that queues the job. The stream starts one that is due, and the sweeper the others."""
        return self.put_at(job, self._clock() + int(delay_seconds * 1000))

    def put_at(self, job: Job | QueuedJob, due_ms: int, *, name: str | None = None) -> Put:
        """Jobs with the same time and `name` are one job."""
        return Put(Row(job_key(due_ms, name), codec.encode(QueuedJob.of(job) if isinstance(job, Job) else job)))

    def add(self, *jobs: Job | QueuedJob, delay_seconds: float = 0) -> None:
        """Queue jobs outside any transaction."""
        self._table.write_many(put=[self.put(job, delay_seconds=delay_seconds).row for job in jobs])

    def due(self) -> Iterator[Row]:
        """Walk the jobs that are due now, oldest first."""
        now = self._clock()
        return takewhile(lambda row: time_of(row.key) <= now, sharded_rows(self._table, JOBS, batch=25))
