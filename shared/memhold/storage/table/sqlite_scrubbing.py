"""Removing deleted bytes from an SQLite file.

`secure_delete` overwrites a row where it lay. Copies stay in the write-ahead log, and in the unused parts of pages from
which SQLite once moved the row. So the log is emptied whenever writes pause, and an erasure rewrites the file.
"""

import shutil
import time
from pathlib import Path

from memhold.deadlines import Deadline
from memhold.storage.table.base import StorageFull
from memhold.storage.table.sqlite_connections import LOCK_WAIT_SECONDS, Connections

# A rewrite holds up writers for a time that grows with the file, so it gets at most one part in this many of the time.
_DUTY = 20
# Long enough for this server's own readers to finish. Writers must not wait for another process's.
_READER_WAIT_MS = 10
_SPARE_BYTES = 1024 * 1024
_USED_BYTES = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Scrubber:
    def __init__(self, path: Path, connections: Connections) -> None:
        self._path = path
        self._connections = connections
        self._rest = Deadline(0)
        self._commits_seen = -1

    @property
    def is_due(self) -> bool:
        return self._erasure()[0] is not None

    def step(self) -> None:
        """Call about once a second."""
        is_quiet, self._commits_seen = self._commits_seen == self._connections.commits, self._connections.commits
        if self._rest.has_passed and (is_quiet or self.is_due):
            self.scrub()

    def scrub(self) -> None:
        """Do all that no reader is in the way of. Raise `StorageFull` if a rewrite is due and has no room."""
        erasure, rewritten = self._erasure()
        # While a reader holds the log, a rewrite would only add a copy of the whole file to it.
        if not self._empty_log() or erasure is None:
            return
        if not rewritten:
            self._rewrite(erasure)
        if self._empty_log():
            with self._connections.transaction() as database:
                database.execute("DELETE FROM erasure WHERE id = ?", (erasure,))

    def _erasure(self) -> tuple[str | None, bool]:
        with self._connections.borrow() as database:
            found = database.execute("SELECT id, rewritten FROM erasure").fetchall()
        return found[0] if found else (None, False)

    def _rewrite(self, erasure: str) -> None:
        with self._connections.borrow() as database:
            [(size,)] = database.execute(_USED_BYTES).fetchall()
        # One copy goes into a temporary file, and another into the log.
        if shutil.disk_usage(self._path).free < (needed := 2 * size + _SPARE_BYTES):
            raise StorageFull(f"rewriting {self._path} after an erasure needs {needed // 10**6:,} MB free")
        started = time.monotonic()
        try:
            with self._connections.borrow_to_write() as database:
                database.execute("VACUUM")
                database.execute("UPDATE erasure SET rewritten = TRUE WHERE id = ?", (erasure,))
        except StorageFull:
            self._empty_log()
            raise
        finally:
            self._rest = Deadline(_DUTY * (time.monotonic() - started))

    def _empty_log(self) -> bool:
        log = self._path.with_name(f"{self._path.name}-wal")
        if not log.exists() or not log.stat().st_size:
            return True
        with self._connections.borrow_to_write() as database:
            database.execute(f"PRAGMA busy_timeout = {_READER_WAIT_MS}")
            try:
                [(blocked, _, _)] = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                database.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
        return not blocked
