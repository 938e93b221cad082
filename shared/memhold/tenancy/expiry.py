"""Removing the bytes of logs that have expired. Readers never wait for this: they compare the last write with the TTL.

A log in a store with a TTL has a timer: a row that holds a job, which is queued when the table's TTL removes the row.
A write leaves the timer alone, and one that fires early is set again. Unlike a delayed job, a timer goes when its log
or its scope does, so that no scope's name waits in the queue for months after an erase.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from memhold.deadlines import Deadline
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit, Committer
from memhold.storage.itemlog.records import Log
from memhold.storage.itemlog.writing import timer_rows
from memhold.storage.jobs.queue import Job
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.store_repository import StoreRepository

_PER_STEP = 100


class RetainLogs(Job, frozen=True):
    """Hold each of a scope's logs of one kind to the store's current TTL. The kind's subclass types `after`."""

    space: Space
    after: Any = None


class Owner(NamedTuple):
    """A conversation or a block record, as far as expiry cares."""

    store_name: str
    space: Space
    log: Log
    delete: Callable[[Commit], None]


class Owners(Protocol):
    def owner(self, job: Any) -> Owner | None:
        """Return the one that an expiry job names."""

    def expiry_jobs(self, space: Space, after: Any) -> Iterator[tuple[Any, Job]]:
        """Walk a space's owners, as their ids and their expiry jobs."""


@dataclass
class Expiry:
    backend: Backend
    committer: Committer
    stores: StoreRepository
    owners: Owners

    def expire(self, job: Job, deadline: Deadline) -> None:
        retry_conflicts(lambda: self._review(job))

    def retain(self, job: RetainLogs, deadline: Deadline) -> RetainLogs | None:
        some = list(islice(self.owners.expiry_jobs(job.space, job.after), _PER_STEP))
        for _, expiry_job in some:
            self.expire(expiry_job, deadline)
        return replace(job, after=some[-1][0]) if len(some) == _PER_STEP else None

    def _review(self, job: Job) -> None:
        """Delete the owner if its log has expired, and otherwise set its timer by the store's current settings."""
        owner = self.owners.owner(job)
        if owner is None or (store := self.stores.owning(owner.space, owner.store_name)) is None:
            return
        window = store.retention.conversations
        if owner.log.is_live(window, self.backend.clock()):
            self.backend.table.write_many(put=timer_rows(owner.space, owner.log, window, job))
        else:
            with self.committer.step(owner.space) as commit:
                owner.delete(commit)
