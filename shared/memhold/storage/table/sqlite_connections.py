"""Lends out connections to one SQLite file, and turns its errors into the table's."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memhold.deadlines import time_left
from memhold.storage.table.base import Damaged, OutcomeUnknown, StorageFull, TableError, Throttled, Unavailable

LOCK_WAIT_SECONDS = 20
_KEPT_LOG_BYTES = 16 * 1024 * 1024


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode = path.stat().st_ino
        self._closed = False
        # The last one used is lent first, to read or to write: each write voids the page caches of all the others.
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own lock makes a second writer poll.
        self._write_lock = threading.Lock()
        self.met_damage = False
        self.commits = 0

    @property
    def file_is_gone(self) -> bool:
        """Whether the file was deleted or replaced. Open connections would go on using the old one."""
        try:
            return self._path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    @contextmanager
    def borrow(self) -> Iterator[sqlite3.Connection]:
        try:
            database = self._take()
            try:
                yield database
            finally:
                self._give_back(database)
        except sqlite3.DatabaseError as error:
            failure = _translate(error, self._path)
            self.met_damage |= isinstance(failure, Damaged)
            raise failure from error

    @contextmanager
    def borrow_to_write(self) -> Iterator[sqlite3.Connection]:
        wait = time_left(LOCK_WAIT_SECONDS)
        if not wait or not self._write_lock.acquire(timeout=wait):
            raise Throttled("other writers held the file")
        try:
            self._require_file()
            with self.borrow() as database:
                yield database
        finally:
            self._write_lock.release()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.borrow_to_write() as database:
            database.execute("BEGIN IMMEDIATE")
            try:
                yield database
                # After a wait for another process, or a sleep of the machine. A purge may have passed since.
                if not time_left():
                    raise Throttled("the request ran out of time")
                database.execute("COMMIT")
                self.commits += 1
            except BaseException:
                with suppress(sqlite3.DatabaseError):
                    database.rollback()
                raise

    def close(self) -> None:
        """Closing the file's last connection moves the log's writes into the file, and removes the log."""
        with self._write_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _give_back(self, database: sqlite3.Connection) -> None:
        # In a transaction after a rollback that failed: its next borrower would read writes that were never committed.
        if database.in_transaction or self._closed:
            database.close()
        else:
            self._idle.append(database)

    def _connect(self) -> sqlite3.Connection:
        self._require_file()
        database = sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            database.execute("PRAGMA synchronous = FULL")
            # On macOS a plain fsync stops at the drive's cache.
            database.execute("PRAGMA fullfsync = ON")
            database.execute("PRAGMA secure_delete = ON")
            database.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
        except sqlite3.DatabaseError:
            database.close()
            raise
        return database

    def _require_file(self) -> None:
        if self.file_is_gone:
            raise Damaged(f"{self._path} was deleted or replaced while it was in use")


def _translate(error: sqlite3.DatabaseError, path: Path) -> TableError:
    # The module's own errors, such as for text that is not UTF-8, have no name.
    name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ")):
        return Damaged(f"{path} is damaged: {error}")
    # A quota or a file size limit shows as a failed write, and only ENOSPC as SQLITE_FULL.
    if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"):
        return StorageFull(f"{path} cannot grow ({name})")
    if name.startswith("SQLITE_BUSY"):
        return Throttled(f"{path} is locked ({name})")
    if name == "SQLITE_IOERR_FSYNC":
        return OutcomeUnknown(f"{path} could not be synced ({name})")
    return Unavailable(f"{path} cannot be used ({name})")
