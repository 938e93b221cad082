"""The worker as a thread of `memhold serve`: it stands in for the stream's trigger, the schedule and TTL."""

import threading
import time

from memhold.backend import Backend
from memhold.logs import log_failure
from memhold.table.base import Change, ChangeFeed, TableError
from memhold.table.sqlite import SqliteTable
from memhold.worker.worker import SLICE_SECONDS, Worker

# A DynamoDB shard allows a few reads a second, and writes that gather cost less to index together.
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 5.0
_MAX_RETRIED_CHANGES = 10_000
# Scrubbing holds up writers for a time that grows with the file, so it gets at most one part in this many of the time.
_SCRUB_DUTY = 20


def open_feed(backend: Backend) -> ChangeFeed:
    if isinstance(backend.table, SqliteTable):
        return backend.table
    from memhold.table.dynamodb import DynamoTable
    from memhold.table.dynamodb_stream import StreamPoller

    assert isinstance(backend.table, DynamoTable)
    return StreamPoller(backend.table)


class WorkerLoop:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._feed = open_feed(backend)
        self._worker = backend.service(Worker)
        self._files = [table for table in (backend.table, backend.index) if isinstance(table, SqliteTable)]
        # On DynamoDB each sweep costs read units.
        self._sweep_seconds = 1.0 if self._files else 5.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="memhold-worker", daemon=True)
        self._failed: list[Change] = []
        self._retry_at = self._sweep_at = self._scrub_at = 0.0
        # None, since the last server may have been killed between a purge and its scrub.
        self._scrubbed_erasures: int | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2 * SLICE_SECONDS)

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                self._follow_feed()
                if time.monotonic() >= self._sweep_at:
                    self._sweep()
                pause = _POLL_SECONDS
            except Exception as error:
                log_failure("the worker", error)
                pause = _RETRY_SECONDS
        try:
            self._scrub()
        except TableError as error:
            log_failure("the last scrub", error)

    def _follow_feed(self) -> None:
        changes = self._feed.read()
        if self._failed and time.monotonic() >= self._retry_at:
            changes, self._failed = [*changes, *self._failed], []
        if failed := self._worker.handle(changes):
            self._failed = [*self._failed, *failed][-_MAX_RETRIED_CHANGES:]
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._feed.acknowledge()

    def _sweep(self) -> None:
        busy = self._worker.sweep(1.0)
        for file in self._files:
            busy += file.expire(self._backend.clock() // 1000)
        self._sweep_at = time.monotonic() + (0 if busy else self._sweep_seconds)
        if time.monotonic() >= self._scrub_at:
            self._scrub()

    def _scrub(self) -> None:
        erasures, started = self._worker.erasures, time.monotonic()
        if erasures == self._scrubbed_erasures:
            return
        try:
            for file in self._files:
                file.scrub()
            self._scrubbed_erasures = erasures
        finally:
            self._scrub_at = time.monotonic() + _SCRUB_DUTY * (time.monotonic() - started)
