"""Removing the bytes of logs that have expired. Readers never wait for this: they compare the last write with the TTL.

A log in a store with a TTL has a timer: a row that holds a job, which is queued when the table's TTL removes the row.
A write leaves the timer alone, and one that fires early is set again. Unlike a delayed job, a timer goes when its log
or its scope does, so that no scope's name waits in the queue for months after an erase.
"""

from memhold.backend import Backend
from memhold.itemlog.records import Log, timer_key
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.space import Space
from memhold.stores.repository import StoreRepository
from memhold.stores.retention import Retention
from memhold.table.base import Put, Row


class Expiry:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._clock = backend.clock
        self._jobs = backend.service(JobQueue)
        self._stores = backend.service(StoreRepository)

    def timer(self, space: Space, log: Log, retention: Retention, job: Job) -> list[Put]:
        """Return the write that sets the timer, if the store has a TTL."""
        if (ttl := retention.conversations.ttl(log.written_at)) is None:
            return []
        return [Put(Row(timer_key(space, log), self._jobs.put(job).row.data, ttl=ttl))]

    def fire(self, timer: Row) -> None:
        self._table.write_many(put=[self._jobs.put_again(timer, delay_seconds=0).row])

    def review(self, store_name: str, space: Space, log: Log, job: Job) -> bool:
        """Return whether the log has expired. If it has not, set its timer by the store's current settings."""
        store = self._stores.find(store_name)
        if store is None or store.id != space.store_id:
            return False
        if not log.is_live(store.retention, self._clock()):
            return True
        self._table.write_many(put=[put.row for put in self.timer(space, log, store.retention, job)])
        return False
