from memhold.deadlines import Deadline
from memhold.jobs.purge import DropRows
from memhold.jobs.queue import Job, JobQueue
from memhold.table.base import Key, Row
from tests.support.rig import every_row


class Unknown(Job, frozen=True, tag="from-a-later-release"):
    pass


def fill(table, partition, count):
    table.write_many(put=[Row(Key(partition, str(number)), b"x") for number in range(count)])


def count(table, partition):
    return sum(1 for _ in table.rows(partition))


def test_job_that_runs_out_of_time_goes_on_behind_the_others(rig):
    table, queue = rig.backend.table, rig.backend.service(JobQueue)
    fill(table, "long", 3500)
    fill(table, "short", 1)
    long, short = (
        queue.put(DropRows(((name, ""),)), delay_seconds=delay) for name, delay in (("long", -2), ("short", -1))
    )
    table.transact([long, short])
    rig.worker.jobs.run_if_due(long.key, Deadline(0))
    assert count(table, "long") == 2500
    assert next(queue.due()).key == short.key
    rig.worker.jobs.run_due(Deadline(60), slice_seconds=0)
    assert every_row(table) == []


def test_job_that_fails_blocks_nobody_and_is_kept(rig):
    table, queue = rig.backend.table, rig.backend.service(JobQueue)
    fill(table, "rows", 3)
    table.transact([queue.put(Unknown(), delay_seconds=-1), queue.put(DropRows((("rows", ""),)))])
    rig.worker.sweep(60)
    assert (count(table, "rows"), rig.worker.jobs.failed) == (0, 1)
    rig.clock.skip(61)
    assert len(list(queue.due())) == 1


def test_stream_does_not_start_a_job_before_it_is_due(rig):
    table = rig.backend.table
    fill(table, "rows", 3)
    table.transact([rig.backend.service(JobQueue).put(DropRows((("rows", ""),)), delay_seconds=600)])
    rig.drain()
    assert count(table, "rows") == 3
    rig.clock.skip(600)
    rig.drain()
    assert every_row(table) == []
