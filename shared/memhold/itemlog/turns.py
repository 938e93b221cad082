"""Letting one process's writers to a busy log retry one at a time."""

import threading
from collections.abc import Callable, Hashable
from typing import TypeVar
from weakref import WeakValueDictionary

from memhold.backend import Backend
from memhold.deadlines import time_left
from memhold.table.base import Conflict
from memhold.table.retry import CONFLICT_PATIENCE_SECONDS, retry_conflicts

T = TypeVar("T")


class Turns:
    """Only saves work, and keeps a writer from losing every race. The transaction's condition keeps the log right."""

    def __init__(self, backend: Backend) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def retry(self, log_name: Hashable, attempt: Callable[[], T]) -> T:
        """Call after a first attempt has met a conflict."""
        lock = self._locks.setdefault(log_name, threading.Lock())
        if not lock.acquire(timeout=time_left(CONFLICT_PATIENCE_SECONDS)):
            raise Conflict("other writers held the log")
        try:
            return retry_conflicts(attempt)
        finally:
            lock.release()
