"""Finding out whether the server can do its job."""

import tempfile
import threading
from collections.abc import Iterable
from typing import NamedTuple

from memhold.deadlines import Deadline, time_limit
from memhold.logs import log_failure
from memhold.storage.backend import Backend
from memhold.storage.keys import HEALTH, HEALTH_PROBE, time_of, trouble_key
from memhold.storage.table import codec
from memhold.storage.table.base import Damaged, Row, StorageFull, Table, Throttled
from memhold.storage.troubles import Trouble

_NOTE_SECONDS = 300
_OVERDUE_MS = 15 * 60_000
_CHECK_SECONDS = 3.0
# Anybody may ask, so a verdict is reused for a while.
_VERDICT_SECONDS = 0.5
_PROBE = Row(HEALTH_PROBE, bytes(32 * 1024))


class Verdict(NamedTuple):
    can_serve: bool
    problems: list[str]


def share_troubles(table: Table, troubles: Iterable[Trouble], now_ms: int) -> None:
    """Leave a note of each for a few minutes. On Lambda, `/health` runs in another process than the one in trouble."""
    ttl = now_ms // 1000 + _NOTE_SECONDS
    table.write_many(put=[Row(trouble_key(trouble.name), codec.encode(None), ttl=ttl) for trouble in troubles])


class HealthCheck:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._checking = threading.Lock()
        self._verdict, self._reuse = Verdict(True, []), Deadline(0)
        # In `memhold serve`: by when the worker's thread must have made its next round.
        self.worker_due: Deadline | None = None

    def verdict(self) -> Verdict:
        with self._checking:
            if self._reuse.has_passed:
                self._verdict, self._reuse = self._check(), Deadline(_VERDICT_SECONDS)
            return self._verdict

    def _check(self) -> Verdict:
        try:
            with time_limit(_CHECK_SECONDS):
                troubles = self._troubles()
                if self._backend.settings.embedded:
                    self._try_writing()
        except Throttled:
            return Verdict(True, ["the database is busy"])
        except Exception as error:
            log_failure("the health check", error)
            return Verdict(False, [_fault(error)])
        return Verdict(True, [trouble.value for trouble in Trouble if trouble in troubles])

    def _troubles(self) -> set[Trouble]:
        backend = self._backend
        now = backend.clock()
        noted = {row.key.sort for row in backend.table.rows(HEALTH) if (row.ttl or 0) * 1000 > now}
        troubles = {trouble for trouble in Trouble if trouble in backend.troubles or trouble.name in noted}
        oldest_job = next(backend.jobs.due(), None)
        jobs_wait = oldest_job is not None and time_of(oldest_job.key) < now - _OVERDUE_MS
        if jobs_wait or (self.worker_due and self.worker_due.has_passed):
            troubles.add(Trouble.WorkerStuck)
        return troubles

    def _try_writing(self) -> None:
        from memhold.storage.table.sqlite import SqliteTable

        table = self._backend.table
        if isinstance(table, SqliteTable):
            # Files that are open can still be written in a folder that has become read-only. A restart would fail.
            tempfile.TemporaryFile(dir=table.path.parent).close()
            if table.is_damaged:
                raise Damaged(f"{table.path} is damaged or gone")
        table.write_many(put=[_PROBE])
        table.write_many(delete=[_PROBE.key])


def _fault(error: Exception) -> str:
    if isinstance(error, StorageFull):
        return "the disk is full, so writes fail"
    if isinstance(error, Damaged):
        return "the main data file is damaged or gone; the server's log names it"
    if isinstance(error, OSError):
        return f"the data folder cannot be written to: {error.strerror}"
    return "the database cannot be reached"
