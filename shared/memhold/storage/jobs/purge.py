"""Deleting ranges of rows. What is deleted stays deleted, so a purge resumes by starting again."""

from memhold.deadlines import Deadline
from memhold.storage.jobs.queue import Job
from memhold.storage.table.base import Table

_ROWS_PER_STEP = 1000


class DropRows(Job, frozen=True, tag="drop-rows"):
    """Delete each (partition, sort key prefix) of the main table, once."""

    ranges: tuple[tuple[str, str], ...]
    # False for rows that hold no deleted text, such as a body that an edit has replaced.
    erases: bool = True


class PurgeRows(DropRows, frozen=True, tag="purge-rows"):
    """The same, and again later, for ranges that a write in flight may still add to."""

    repeats = True


def drop_rows(table: Table, job: DropRows, deadline: Deadline) -> None:
    for partition, prefix in job.ranges:
        drop_range(table, partition, prefix, deadline, erases=job.erases)


def drop_range(table: Table, partition: str, prefix: str, deadline: Deadline, *, erases: bool = True) -> None:
    after = None
    while True:
        rows, after = table.query(partition, prefix=prefix, after=after, limit=_ROWS_PER_STEP)
        if keys := [row.key for row in rows]:
            if erases:
                table.erase(keys)
            else:
                table.write_many(delete=keys)
            # Only after progress, so that a job with little time is not stopped by the ranges that it has emptied.
            deadline.check()
        if after is None:
            return
