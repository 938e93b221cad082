"""The one place that opens the tables, and holds what a process shares."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memhold.settings import Settings
from memhold.table.base import Table
from memhold.table.leases import Leases

T = TypeVar("T")
Clock = Callable[[], int]

# The partitions whose writes wake the worker. template.yaml's event filters name the same.
WATCHED_PARTITIONS = ("pending#", "jobs#")


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Backend:
    def __init__(self, table: Table, index: Table, settings: Settings, clock: Clock = now_ms) -> None:
        self.table = table
        self.index = index
        self.settings = settings
        self.clock = clock
        self.leases = Leases(table, settings.lease_seconds)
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
    from memhold.table.sqlite import SqliteTable

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    paths = folder / "memhold.db", folder / "index.db"
    for path in paths:
        if not path.exists():
            path.touch(mode=0o600)
    table = SqliteTable(paths[0], watched=WATCHED_PARTITIONS)
    return Backend(table, SqliteTable(paths[1]), settings.for_embedded(), clock)


def open_dynamodb(settings: Settings, clock: Clock = now_ms, *, create_tables: bool = False) -> Backend:
    from memhold.table.dynamodb import DynamoTable, connect
    from memhold.table.dynamodb_setup import create_table

    client = connect()
    table, index = DynamoTable(client, settings.table), DynamoTable(client, settings.index_table)
    if create_tables:
        create_table(table, is_main=True)
        create_table(index, is_main=False)
    return Backend(table, index, settings, clock)
