"""The one place that opens the tables, and holds what a process shares."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memhold.logs import logger
from memhold.settings import Settings
from memhold.table.base import Damaged, Table, TableError
from memhold.table.leases import Leases
from memhold.troubles import Troubles

T = TypeVar("T")
Clock = Callable[[], int]

# The partitions whose writes wake the worker. template.yaml's event filters name the same.
WATCHED_PARTITIONS = ("pending#", "jobs#")
MAIN_FILE, INDEX_FILE = "memhold.db", "index.db"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Backend:
    def __init__(self, table: Table, index: Table, settings: Settings, clock: Clock = now_ms) -> None:
        self.table = table
        self.index = index
        self.settings = settings
        self.clock = clock
        self.leases = Leases(table, settings.lease_seconds)
        self.troubles = Troubles()
        self._services: dict[Any, Any] = {}
        self._building = threading.RLock()

    def service(self, kind: Callable[["Backend"], T]) -> T:
        """Return this backend's one instance of a service or repository."""
        if kind not in self._services:
            with self._building:
                if kind not in self._services:
                    self._services[kind] = kind(self)
        service: T = self._services[kind]
        return service


# Each adapter is imported only when chosen: the embedded server never loads boto3.


def open_embedded(folder: Path, settings: Settings, clock: Clock = now_ms) -> Backend:
    from memhold.table.sqlite import SqliteTable, remove_file

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    main_file, index_file = folder / MAIN_FILE, folder / INDEX_FILE
    try:
        index = SqliteTable(index_file)
    except Damaged as error:
        logger.warning("%s; it is replaced", error)
        remove_file(index_file)
        index = SqliteTable(index_file)
    try:
        # SQLite takes a missing or empty file for a new database, and the server would start as if it held nothing.
        if not (main_file.exists() and main_file.stat().st_size) and not index.is_empty():
            raise Damaged(f"{main_file} is missing or empty, though {INDEX_FILE} shows that it held data")
        return Backend(SqliteTable(main_file, watched=WATCHED_PARTITIONS), index, settings.for_embedded(), clock)
    except TableError:
        index.close()
        raise


def open_dynamodb(settings: Settings, clock: Clock = now_ms, *, create_tables: bool = False) -> Backend:
    from memhold.table.dynamodb import DynamoTable, connect
    from memhold.table.dynamodb_setup import create_table

    client = connect()
    table, index = DynamoTable(client, settings.table), DynamoTable(client, settings.index_table)
    if create_tables:
        create_table(table, is_main=True)
        create_table(index, is_main=False)
    return Backend(table, index, settings, clock)
