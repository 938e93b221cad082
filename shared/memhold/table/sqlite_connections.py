"""Lends out connections to one SQLite file, and turns its errors into the table's."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memhold.table.base import OutcomeUnknown, StorageFull, TableError, Throttled, Unavailable

_LOCK_WAIT_SECONDS = 20


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        # The last one used is lent first, to read or to write: each write voids the page caches of all the others.
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own lock makes a second writer poll.
        self.write_lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[sqlite3.Connection]:
        try:
            database = self._take()
            try:
                yield database
            finally:
                self._give_back(database)
        except sqlite3.OperationalError as error:
            raise _translate(error) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.write_lock, self.borrow() as database:
            database.execute("BEGIN IMMEDIATE")
            try:
                yield database
                database.execute("COMMIT")
            except BaseException:
                with suppress(sqlite3.OperationalError):
                    database.rollback()
                raise

    def close(self) -> None:
        with self.write_lock:
            for database in self._idle:
                database.close()

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _give_back(self, database: sqlite3.Connection) -> None:
        # After a rollback that failed. Its next borrower would read writes that were never committed.
        if database.in_transaction:
            database.close()
        else:
            self._idle.append(database)

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        database.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync stops at the drive's cache.
        database.execute("PRAGMA fullfsync = ON")
        return database


def _translate(error: sqlite3.OperationalError) -> TableError:
    name = error.sqlite_errorname
    # A quota or a file size limit shows as a failed write, and only ENOSPC as SQLITE_FULL.
    if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"):
        return StorageFull(name)
    if name.startswith("SQLITE_BUSY"):
        return Throttled(name)
    if name == "SQLITE_IOERR_FSYNC":
        return OutcomeUnknown(name)
    return Unavailable(name)
