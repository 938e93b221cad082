"""Running queued jobs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from memhold.backend import Backend
from memhold.deadlines import Deadline, OutOfTime
from memhold.jobs.queue import Job, JobQueue, QueuedJob, due_ms
from memhold.logs import log_failure
from memhold.table import codec
from memhold.table.base import Conflict, Delete, Key, Row, TableError, Write
from memhold.troubles import Trouble

# A handler returns the job that goes on from where it stopped, or None when the work is done.
Handler = Callable[[Backend, Any, Deadline], Job | None]

_RETRY_SECONDS = 60


class JobRunner:
    def __init__(self, backend: Backend, handlers: Mapping[type[Job], Handler]) -> None:
        self._backend = backend
        self._queue = backend.service(JobQueue)
        self._handlers = {kind.__struct_config__.tag: (kind, handler) for kind, handler in handlers.items()}
        self.failed = 0

    def run_if_due(self, key: Key, deadline: Deadline) -> None:
        if due_ms(key) <= self._backend.clock() and (row := self._backend.table.get(key)):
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
        names_erased = False
        try:
            job, follow_up = self._attempt(row, deadline)
            names_erased = job.names_erased and not follow_up
        except OutOfTime:
            # To the back of the queue, so that a long job holds up no other.
            follow_up = [self._queue.put_again(row, delay_seconds=0)]
        except Exception as error:
            log_failure("a job", error)
            self.failed += 1
            self._backend.troubles.set(Trouble.FailedJobs, True)
            follow_up = [
                self._queue.put_again(row, delay_seconds=5 if isinstance(error, TableError) else _RETRY_SECONDS)
            ]
        # A conflict means that another worker ran this job too, and has queued what follows.
        with suppress(Conflict):
            self._backend.table.transact([Delete(row.key, row.stamp, erases=names_erased), *follow_up])

    def _attempt(self, row: Row, deadline: Deadline) -> tuple[Job, list[Write]]:
        queued = codec.decode(row.data, QueuedJob)
        kind, handler = self._handlers[queued.kind]
        job = msgspec.msgpack.decode(queued.job, type=kind)
        rest = handler(self._backend, job, deadline)
        if rest:
            return job, [self._queue.put(rest, runs=queued.runs)]
        delays = self._backend.settings.purge_repeat_seconds
        if job.repeats and queued.runs < len(delays):
            return job, [self._queue.put(job, delay_seconds=delays[queued.runs], runs=queued.runs + 1)]
        return job, []
