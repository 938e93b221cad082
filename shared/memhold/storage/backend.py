"""What one process shares: its tables, its settings and its clock."""

import time
from collections.abc import Callable

from memhold.settings import Settings
from memhold.storage.jobs.queue import JobQueue
from memhold.storage.table.base import Table
from memhold.storage.table.leases import Leases
from memhold.storage.troubles import Troubles

Clock = Callable[[], int]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Backend:
    def __init__(self, table: Table, index: Table, settings: Settings, clock: Clock = now_ms) -> None:
        self.table = table
        self.index = index
        self.settings = settings
        self.clock = clock
        self.leases = Leases(table, settings.lease_seconds)
        self.jobs = JobQueue(table, clock)
        self.troubles = Troubles()
