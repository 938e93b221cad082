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
        self.idle: list[sqlite3.Connection] = []
        # SQLite's own lock makes a second writer poll.
        self.write_lock = threading.Lock()

    def borrow(self) -> "_Loan":
        return _Loan(self)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.write_lock, _Loan(self) as database:
            database.execute("BEGIN IMMEDIATE")
            try:
                yield database
                database.execute("COMMIT")
            except BaseException:
                with suppress(sqlite3.OperationalError):
                    database.rollback()
                raise

    def connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        database.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync stops at the drive's cache.
        database.execute("PRAGMA fullfsync = ON")
        return database

    def close(self) -> None:
        with self.write_lock:
            for database in self.idle:
                database.close()


class _Loan:
    """A class, since every read takes one and a generator's context costs a third as much as the read."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def __enter__(self) -> sqlite3.Connection:
        try:
            self._database = self._connections.idle.pop()
        except IndexError:
            try:
                self._database = self._connections.connect()
            except sqlite3.OperationalError as error:
                raise _translate(error) from error
        return self._database

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a rollback that failed. Its next borrower would read writes that were never committed.
        if self._database.in_transaction:
            self._database.close()
        else:
            self._connections.idle.append(self._database)
        if isinstance(error, sqlite3.OperationalError):
            raise _translate(error) from error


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
