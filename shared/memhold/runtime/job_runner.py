"""Running queued jobs."""

from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from memhold.deadlines import Deadline, OutOfTime
from memhold.logs import log_failure, logger
from memhold.storage.backend import Backend
from memhold.storage.jobs.queue import Job, JobHandler, QueuedJob
from memhold.storage.keys import time_of
from memhold.storage.table import codec
from memhold.storage.table.base import Conflict, Delete, Key, Row, TableError, Write
from memhold.storage.troubles import Trouble

_RETRY_SECONDS = 60


class JobRunner:
    def __init__(self, backend: Backend, handlers: Mapping[type[Job], JobHandler]) -> None:
        self._backend = backend
        self._queue = backend.jobs
        self._handlers = {kind.__struct_config__.tag: (kind, handler) for kind, handler in handlers.items()}
        self.failed = 0

    def run_if_due(self, key: Key, deadline: Deadline) -> None:
        if time_of(key) <= self._backend.clock() and (row := self._backend.table.get(key)):
            self._run(row, deadline)

    def run_due(self, deadline: Deadline, *, slice_seconds: float) -> int:
        """Run jobs, each for a slice at a time, until none is due or the time is up. Return how many were started."""
        # By stamp, so that a job whose row could not be removed waits for the next sweep, and does not fill this one.
        started: set[str] = set()
        while True:
            before = len(started)
            for row in self._queue.due():
                if deadline.has_passed:
                    return len(started)
                if row.stamp not in started:
                    started.add(row.stamp)
                    self._run(row, Deadline(min(slice_seconds, deadline.seconds_left)))
            if len(started) == before:
                return len(started)

    def _run(self, row: Row, deadline: Deadline) -> None:
        job, failed = None, None
        try:
            queued = codec.decode(row.data, QueuedJob)
            failed = replace(queued, failures=queued.failures + 1)
            kind, handler = self._handlers[queued.kind]
            job = msgspec.msgpack.decode(queued.job, type=kind)
            if job.most_attempts and queued.failures >= job.most_attempts:
                logger.error("the job %s was given up after %d attempts", queued.kind, queued.failures)
                self._backend.troubles.set(Trouble.AbandonedJobs)
                follow_up = []
            elif claimed := self._claim(row, failed, job.claim_seconds):
                row = claimed
                follow_up = self._following(job, handler(job, deadline), queued.runs)
            else:
                return
        except OutOfTime:
            # To the back of the queue, so that a long job holds up no other.
            follow_up = [self._queue.put(queued)]
        except Exception as error:
            log_failure("a job", error)
            self.failed += 1
            self._backend.troubles.set(Trouble.FailedJobs)
            if failed is None:
                return
            follow_up = [self._queue.put(failed, delay_seconds=5 if isinstance(error, TableError) else _RETRY_SECONDS)]
        # A conflict means that another worker ran this job too, and has queued what follows.
        with suppress(Conflict):
            erases = job is not None and job.names_erased and not follow_up
            self._backend.table.transact([Delete(row.key, row.stamp, erases), *follow_up])

    def _claim(self, row: Row, failed: QueuedJob, seconds: int | None) -> Row | None:
        """Put the job off as if this attempt had failed, in case this worker dies. Return None if another was first."""
        if seconds is None:
            return row
        try:
            self._backend.table.transact(
                [Delete(row.key, row.stamp), put := self._queue.put(failed, delay_seconds=seconds)]
            )
        except Conflict:
            return None
        return put.row

    def _following(self, job: Job, rest: Job | None, runs: int) -> list[Write]:
        delays = self._backend.settings.purge_repeat_seconds
        if rest:
            return [self._queue.put(QueuedJob.of(rest, runs))]
        if job.repeats and runs < len(delays):
            return [self._queue.put(QueuedJob.of(job, runs + 1), delay_seconds=delays[runs])]
        return []
