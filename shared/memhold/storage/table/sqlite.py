"""The embedded table: one SQLite file, with DynamoDB's limits, stream and TTL."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from memhold.storage.table import limits
from memhold.storage.table.base import (
    ANYTHING,
    Change,
    Conflict,
    Delete,
    Key,
    Page,
    Put,
    Row,
    Table,
    TableError,
    Write,
    new_id,
)
from memhold.storage.table.sqlite_connections import Connections
from memhold.storage.table.sqlite_scrubbing import Scrubber

# `rows` keeps its rowid: a WITHOUT ROWID table reads large values whole each time it compares their keys.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS rows (
    pk TEXT NOT NULL, sk TEXT NOT NULL, stamp TEXT NOT NULL, ttl INTEGER, data BLOB NOT NULL, PRIMARY KEY (pk, sk)
);
CREATE INDEX IF NOT EXISTS rows_by_ttl ON rows (ttl) WHERE ttl IS NOT NULL;
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY, pk TEXT NOT NULL, sk TEXT NOT NULL, stamp TEXT NOT NULL, expired BLOB
);
-- Has a row while the file may hold erased text. A file of 0.1.0, which kept no such note, starts with one.
CREATE TABLE IF NOT EXISTS erasure AS SELECT 'upgrade' AS id, FALSE AS rewritten FROM rows LIMIT 1;
"""
_PUT = """
INSERT INTO rows VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET stamp = excluded.stamp, ttl = excluded.ttl, data = excluded.data
"""
_FEED_BATCH = 1000
# Each number of keys is a statement of its own, and a connection keeps 128 of them prepared.
_KEYS_PER_SELECT = 50


class SqliteTable(Table):
    """`watched` lists the partition prefixes whose writes go to the change feed, like a Lambda event filter."""

    def __init__(self, path: Path, *, watched: tuple[str, ...] = ()) -> None:
        self.path = path
        self._watched = watched
        self._last_read: list[tuple[int, str]] = []
        self._open()

    @property
    def is_damaged(self) -> bool:
        return self._connections.met_damage or self._connections.file_is_gone

    def start_afresh(self) -> None:
        """Replace a damaged file with an empty one. If another server has just done so, open that one."""
        if not (self._connections.file_is_gone and self.path.exists()):
            remove_file(self.path)
        self.close()
        self._open()

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Row]:
        keys = list(keys)
        limits.check_keys(keys)
        rows = {}
        with self._connections.borrow() as database:
            for start in range(0, len(keys), _KEYS_PER_SELECT):
                some = keys[start : start + _KEYS_PER_SELECT]
                for number, data, stamp, ttl in database.execute(_select_by_keys(len(some)), sum(some, ())):
                    rows[some[number]] = Row(some[number], data, stamp, ttl)
        return rows

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> Page:
        limits.check_range(partition, prefix, after)
        # Bounds as UTF-8, in which 0x00 follows a string at once and 0xFF never occurs.
        low, high = prefix.encode(), prefix.encode() + b"\xff"
        if after is not None:
            low, high = (low, after.encode()) if reverse else (after.encode() + b"\x00", high)
        select = (
            "SELECT sk, data, stamp, ttl FROM rows WHERE pk = ? AND sk >= CAST(? AS TEXT) AND sk < CAST(? AS TEXT)"
            f" ORDER BY sk {'DESC' if reverse else 'ASC'}"
        )
        rows: list[Row] = []
        size = 0
        with self._connections.borrow() as database:
            cursor = database.execute(select, (partition, low, high))
            for sort, data, stamp, ttl in cursor:
                rows.append(Row(Key(partition, sort), data, stamp, ttl))
                size += len(data) + len(sort) + len(partition)
                if len(rows) == limit or size >= limits.MAX_PAGE_BYTES:
                    cursor.close()
                    return Page(rows, sort)
        return Page(rows, None)

    def transact(self, writes: Sequence[Write]) -> None:
        limits.check_transaction(writes)
        with self._connections.transaction() as database:
            for write in writes:
                if write.expect != ANYTHING:
                    found = database.execute("SELECT stamp FROM rows WHERE pk = ? AND sk = ?", write.key).fetchone()
                    if write.expect != (found[0] if found else None):
                        raise Conflict("a condition failed")
            rows = [write.row for write in writes if isinstance(write, Put)]
            self._apply(database, rows, [write.key for write in writes if isinstance(write, Delete)])
            if any(isinstance(write, Put | Delete) and write.erases for write in writes):
                _note_erasure(database)

    def write_many(self, *, put: Sequence[Row] = (), delete: Sequence[Key] = ()) -> None:
        limits.check_writes(put, delete)
        if put or delete:
            with self._connections.transaction() as database:
                self._apply(database, put, delete)

    def erase(self, keys: Sequence[Key] = ()) -> None:
        limits.check_writes((), keys)
        with self._connections.transaction() as database:
            self._apply(database, (), keys)
            _note_erasure(database)

    def read(self) -> list[Change]:
        with self._connections.borrow() as database:
            found = database.execute("SELECT * FROM changes ORDER BY id LIMIT ?", (_FEED_BATCH,)).fetchall()
        self._last_read = [(number, stamp) for number, _, _, stamp, _ in found]
        return [Change(Key(pk, sk), data and Row(Key(pk, sk), data, stamp)) for _, pk, sk, stamp, data in found]

    def acknowledge(self) -> None:
        # By stamp too: a second server on this file may have emptied the feed, and then SQLite uses its ids again.
        if self._last_read:
            with self._connections.transaction() as database:
                database.executemany("DELETE FROM changes WHERE id = ? AND stamp = ?", self._last_read)
            self._last_read = []

    def expire(self, now_seconds: int) -> int:
        """Remove some rows whose TTL has passed, as DynamoDB does by itself. Return how many."""
        due = "SELECT rowid FROM rows WHERE ttl <= ? ORDER BY ttl, rowid LIMIT ?"
        bounds = (now_seconds, _FEED_BATCH)
        with self._connections.borrow() as database:
            if not database.execute(due, bounds).fetchall():
                return 0
        with self._connections.transaction() as database:
            database.execute(
                f"INSERT INTO changes SELECT NULL, pk, sk, stamp, data FROM rows WHERE rowid IN ({due})", bounds
            )
            return database.execute(f"DELETE FROM rows WHERE rowid IN ({due})", bounds).rowcount

    def is_empty(self) -> bool:
        with self._connections.borrow() as database:
            return not database.execute("SELECT 1 FROM rows LIMIT 1").fetchall()

    def close(self) -> None:
        self._connections.close()

    def _open(self) -> None:
        # Not `touch` on a file that exists: closing any descriptor of it would drop this process's SQLite locks.
        with suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        connections = Connections(self.path)
        try:
            with connections.borrow() as database:
                database.execute("PRAGMA journal_mode = WAL")
                database.executescript(_SCHEMA)
                # So that damage shows now, where it can.
                database.execute("SELECT 1 FROM rows LIMIT 1").fetchall()
        except TableError:
            connections.close()
            raise
        self._connections, self.scrubber = connections, Scrubber(self.path, connections)

    def _apply(self, database: sqlite3.Connection, rows: Sequence[Row], deleted: Sequence[Key]) -> None:
        database.executemany(_PUT, [(*row.key, row.stamp, row.ttl, row.data) for row in rows])
        if deleted:
            database.executemany("DELETE FROM rows WHERE pk = ? AND sk = ?", deleted)
        if changes := [(*row.key, row.stamp) for row in rows if row.key.partition.startswith(self._watched)]:
            database.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, NULL)", changes)


def copy_file(source: Path, target: Path, mark: Row) -> None:
    """Write the rows as of one moment, and no deleted bytes, to an empty file. Writers do not wait for this."""
    with closing(Connections(source)) as connections, connections.borrow() as database:
        database.execute("VACUUM INTO ?", (str(target),))
    with closing(SqliteTable(target)) as copy:
        copy.write_many(put=[mark])


def remove_file(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _note_erasure(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM erasure")
    database.execute("INSERT INTO erasure VALUES (?, FALSE)", (new_id(),))


@cache
def _select_by_keys(count: int) -> str:
    """One statement takes the file's locks once, and the locks cost more than a lookup. CROSS JOIN fixes the plan."""
    keys = ", ".join(f"({number}, ?, ?)" for number in range(count))
    return f"SELECT column1, data, stamp, ttl FROM (VALUES {keys}) CROSS JOIN rows ON pk = column2 AND sk = column3"
