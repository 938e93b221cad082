"""The one point through which memories are written.

A write is a function that reads what it needs and adds its changes to a `Commit`. `Committer.run` applies them as one
transaction, with their large bodies, jobs, index marker and idempotency receipt. If another writer got in between, the
function runs again.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from weakref import WeakValueDictionary

from memhold.deadlines import time_left
from memhold.errors import MemholdError
from memhold.storage.backend import Backend
from memhold.storage.blobs import Blob, Uploads
from memhold.storage.jobs.purge import DropRows
from memhold.storage.jobs.queue import Job
from memhold.storage.keys import Range
from memhold.storage.markers import Touched, put_marker
from memhold.storage.receipts import Once, Receipt
from memhold.storage.space import Space
from memhold.storage.table.base import Conflict, Write
from memhold.storage.table.retry import CONFLICT_PATIENCE_SECONDS, retry_conflicts

R = TypeVar("R")


class Commit:
    """One attempt at a write. Its marker, receipt, blobs and drops take up to five of a transaction's 100 writes."""

    def __init__(self, backend: Backend, space: Space, uploads: Uploads, *, is_retry: bool = False) -> None:
        self.space = space
        self.now = backend.clock()
        # A first attempt can skip reads, and leave their checks to the transaction's conditions.
        self.is_retry = is_retry
        # For the receipt. Ids and numbers only, so that deleting the text leaves no copy there.
        self.outcome: object = 0
        self.writes: list[Write] = []
        self.touched: list[Touched] = []
        self.touched_messages: list[Touched] = []
        self._backend = backend
        self._uploads = uploads
        self._drops: dict[bool, list[Range]] = {}
        uploads.used.clear()

    def add(self, *writes: Write) -> None:
        self.writes += writes

    def queue(self, job: Job) -> None:
        self.add(self._backend.jobs.put(job))

    def drop(self, *ranges: Range, erases: bool = True) -> None:
        """Have a job delete these rows afterwards. `erases` is False for text that nobody has deleted."""
        if ranges:
            self._drops.setdefault(erases, []).extend(ranges)

    def store(self, owner: str, body: bytes) -> Blob:
        return self._uploads.add(owner, body)

    def apply(self, receipt: Receipt | None = None) -> None:
        for erases, ranges in self._drops.items():
            self.queue(DropRows(tuple(ranges), erases))
        for space, changed in zip(self.space.indexed, (self.touched, self.touched_messages), strict=True):
            if changed:
                self.add(marker := put_marker(space, changed, self.now))
                marker.erases = any(touched.erases for touched in changed)
        if self.writes:
            receipts = [receipt.put(self.outcome, self.now)] if receipt else []
            self._backend.table.transact([*self.writes, *receipts, *self._uploads.send()])


class Committer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._writer_locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def run(
        self, space: Space, write: Callable[[Commit], R], once: Once[R] | None = None, *, lock: Hashable = None
    ) -> R:
        """This process's writes with the same `lock` retry one at a time, so that none of them loses every race."""
        backend, uploads = self._backend, Uploads(self._backend, space)
        receipt = Receipt(space, once) if once else None

        def attempt(is_retry: bool = True) -> R:
            try:
                result = write(commit := Commit(backend, space, uploads, is_retry=is_retry))
                commit.apply(receipt)
            except (Conflict, MemholdError):
                # Few requests are repeats, so the receipt is read only once an attempt has failed.
                outcome = receipt.earlier_outcome(backend.table, backend.clock()) if receipt else None
                if once is None or outcome is None:
                    raise
                return once.replay(outcome)
            return result

        with suppress(Conflict):
            return attempt(is_retry=False)
        writer_lock = threading.Lock() if lock is None else self._writer_locks.setdefault(lock, threading.Lock())
        if not writer_lock.acquire(timeout=time_left(CONFLICT_PATIENCE_SECONDS)):
            raise Conflict("other writers held the lock")
        try:
            return retry_conflicts(attempt)
        finally:
            writer_lock.release()

    @contextmanager
    def step(self, space: Space) -> Iterator[Commit]:
        """Commit one step of a longer write at the end of the block. A `Conflict` is the caller's to retry."""
        yield (commit := Commit(self._backend, space, Uploads(self._backend, space)))
        commit.apply()
