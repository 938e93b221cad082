"""The worker as a thread of `memhold serve`: it stands in for the stream's trigger, the schedule and TTL."""

import threading
import time

from memhold.deadlines import Deadline
from memhold.logs import log_failure, logger
from memhold.runtime.wiring import Services
from memhold.runtime.worker import SLICE_SECONDS, Worker
from memhold.search.index.jobs import CheckIndexes
from memhold.storage.backend import Backend
from memhold.storage.table.base import Change, ChangeFeed, StorageFull, TableError
from memhold.storage.table.sqlite import SqliteTable
from memhold.storage.troubles import Trouble

# A DynamoDB shard allows a few reads a second, and writes that gather cost less to index together.
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 5.0
_MAX_RETRIED_CHANGES = 10_000
_STUCK_SECONDS = 6 * SLICE_SECONDS


def open_feed(backend: Backend) -> ChangeFeed:
    if isinstance(backend.table, SqliteTable):
        return backend.table
    from memhold.storage.table.dynamodb import DynamoTable
    from memhold.storage.table.dynamodb_stream import StreamPoller

    assert isinstance(backend.table, DynamoTable)
    return StreamPoller(backend.table)


class WorkerThread:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._backend = backend = services.backend
        self._feed = open_feed(backend)
        self._worker = Worker(services)
        self._health = services.health
        self._troubles = backend.troubles
        self._files = [table for table in (backend.table, backend.index) if isinstance(table, SqliteTable)]
        # On DynamoDB each sweep costs read units.
        self._sweep_seconds = 1.0 if self._files else 5.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="memhold-worker", daemon=True)
        self._failed: list[Change] = []
        self._retry_at = self._sweep_at = self._scrub_at = 0.0
        self._index_is_new = isinstance(backend.index, SqliteTable) and backend.index.is_empty()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Leave each file whole by itself: scrubbed, and with no write in its log alone."""
        self._stopping.set()
        self._thread.join(2 * SLICE_SECONDS)
        for file in self._files:
            try:
                file.scrubber.scrub()
            except TableError as error:
                log_failure("the last scrub", error)
            file.close()

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            self._health.worker_due = Deadline(_STUCK_SECONDS)
            pause = _POLL_SECONDS
            # One by one, since a step that keeps failing must not hold up the others.
            for step in (self._mend_index, self._follow_feed, self._sweep, self._scrub):
                try:
                    step()
                except Exception as error:
                    log_failure("the worker", error)
                    pause = _RETRY_SECONDS
            self._troubles.set(Trouble.WorkerStuck, pause == _RETRY_SECONDS)

    def _mend_index(self) -> None:
        index = self._backend.index
        if isinstance(index, SqliteTable) and index.is_damaged:
            logger.warning("%s is damaged or gone; it is replaced", index.path)
            index.start_afresh()
            self._index_is_new = True
        if self._index_is_new:
            if any(self._worker.spaces()):
                self._backend.jobs.add(CheckIndexes())
            self._index_is_new = False

    def _follow_feed(self) -> None:
        changes = self._feed.read()
        if self._failed and time.monotonic() >= self._retry_at:
            changes, self._failed = [*changes, *self._failed], []
        if failed := self._worker.handle(changes):
            self._failed = [*self._failed, *failed][-_MAX_RETRIED_CHANGES:]
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._troubles.set(Trouble.FailedRecords, bool(self._failed))
        self._feed.acknowledge()

    def _sweep(self) -> None:
        if time.monotonic() < self._sweep_at:
            return
        busy = self._worker.sweep(1.0)
        for file in self._files:
            busy += file.expire(self._backend.clock() // 1000)
        self._sweep_at = time.monotonic() + (0 if busy else self._sweep_seconds)
        if Trouble.EmbeddingFailures in self._troubles:
            self._services.search.engine.embeddings.is_working()

    def _scrub(self) -> None:
        if time.monotonic() < self._scrub_at:
            return
        self._scrub_at, lacks_room = time.monotonic() + 1, False
        for file in self._files:
            try:
                file.scrubber.step()
            except StorageFull as error:
                lacks_room = True
                if Trouble.NoRoomToScrub not in self._troubles:
                    logger.warning("%s", error)
        self._troubles.set(Trouble.NoRoomToScrub, lacks_room)
