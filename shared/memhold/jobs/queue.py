"""The job queue: rows in order of when they are due, written in the same transaction as their cause."""

from collections.abc import Iterator
from itertools import takewhile
from typing import ClassVar

import msgspec

from memhold.backend import Backend
from memhold.table import codec
from memhold.table.base import Key, Put, Row, new_id
from memhold.table.shards import sharded_key, sharded_rows

_QUEUE = "jobs"
_DUE_DIGITS = 15


class Job(msgspec.Struct, frozen=True):
    """A subclass sets `tag`, which is stored. It holds ids only, never users' text, since it may outlive an erase.

    Its handler may be cut off anywhere, and may run twice, even at the same time.
    """

    # Whether to run again later, to catch writes that were in flight the first time.
    repeats: ClassVar[bool] = False
    # Whether it holds an erased user's id, which must leave the disk when the job is done.
    names_erased: ClassVar[bool] = False


class QueuedJob(msgspec.Struct):
    kind: str
    job: msgspec.Raw
    runs: int = 0


class JobQueue:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._clock = backend.clock

    def put(self, job: Job, *, delay_seconds: float = 0, runs: int = 0) -> Put:
        """Return the write that queues the job. The stream starts one that is due, and the sweeper the others."""
        return self.put_at(job, self._clock() + int(delay_seconds * 1000), runs=runs)

    def put_at(self, job: Job, due_ms: int, *, name: str | None = None, runs: int = 0) -> Put:
        """Jobs with the same time and `name` are one job."""
        queued = QueuedJob(str(job.__struct_config__.tag), msgspec.Raw(msgspec.msgpack.encode(job)), runs)
        return Put(Row(_key(due_ms, name), codec.encode(queued)))

    def put_again(self, row: Row, *, delay_seconds: int) -> Put:
        return Put(Row(_key(self._clock() + delay_seconds * 1000), row.data))

    def due(self) -> Iterator[Row]:
        """Walk the jobs that are due now, oldest first."""
        now = self._clock()
        return takewhile(lambda row: due_ms(row.key) <= now, sharded_rows(self._table, _QUEUE, batch=25))


def is_job(key: Key) -> bool:
    return key.partition.startswith(f"{_QUEUE}#")


def due_ms(key: Key) -> int:
    return int(key.sort[:_DUE_DIGITS])


def _key(due_ms: int, name: str | None = None) -> Key:
    return sharded_key(_QUEUE, f"{due_ms:0{_DUE_DIGITS}}#{name or new_id()}")
