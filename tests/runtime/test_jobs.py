from contextlib import suppress

import pytest

from memhold.deadlines import Deadline
from memhold.entries.models import NewEntry
from memhold.runtime.job_runner import JobRunner
from memhold.storage.jobs.purge import DropRows
from memhold.storage.jobs.queue import Job
from memhold.storage.table.base import Key, Row
from memhold.tenancy.access import ScopeAccess
from tests.support.api import ENTRIES, STORE_NAME, ok
from tests.support.rig import every_row


class Unknown(Job, frozen=True, tag="from-a-later-release"):
    pass


def fill(table, partition, count):
    table.write_many(put=[Row(Key(partition, str(number)), b"x") for number in range(count)])


def count(table, partition):
    return sum(1 for _ in table.rows(partition))


def test_job_that_runs_out_of_time_goes_on_behind_the_others(rig):
    table, queue = rig.backend.table, rig.backend.jobs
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
    table, queue = rig.backend.table, rig.backend.jobs
    fill(table, "rows", 3)
    table.transact([queue.put(Unknown(), delay_seconds=-1), queue.put(DropRows((("rows", ""),)))])
    rig.worker.sweep(60)
    assert (count(table, "rows"), rig.worker.jobs.failed) == (0, 1)
    rig.clock.skip(61)
    assert len(list(queue.due())) == 1


def test_stream_does_not_start_a_job_before_it_is_due(rig):
    table = rig.backend.table
    fill(table, "rows", 3)
    table.transact([rig.backend.jobs.put(DropRows((("rows", ""),)), delay_seconds=600)])
    rig.drain()
    assert count(table, "rows") == 3
    rig.clock.skip(600)
    rig.drain()
    assert every_row(table) == []


class Costly(Job, frozen=True, tag="costly"):
    claim_seconds = 100
    most_attempts = 3


class Killed(BaseException):
    pass


def test_claimed_job_is_started_by_one_worker_only(rig):
    started = []

    def handle(job, deadline):
        started.append(job)
        other.run_if_due(row.key, deadline)
        other.run_due(deadline, slice_seconds=5)

    first, other = (JobRunner(rig.backend, {Costly: handle}) for _ in range(2))
    rig.backend.jobs.add(Costly())
    [row] = rig.backend.jobs.due()
    first.run_due(Deadline(60), slice_seconds=5)
    assert (len(started), every_row(rig.backend.table)) == (1, [])


@pytest.mark.parametrize("failure", [ValueError, Killed])
def test_job_that_keeps_failing_or_dying_is_given_up_loudly(rig, caplog, failure):
    started = []

    def handle(job, deadline):
        started.append(job)
        raise failure

    rig.backend.jobs.add(Costly())
    for _ in range(5):
        with suppress(Killed):
            JobRunner(rig.backend, {Costly: handle}).run_due(Deadline(60), slice_seconds=5)
        rig.clock.skip(101)
    assert (len(started), every_row(rig.backend.table)) == (3, [])
    assert "costly was given up" in caplog.text
    assert "given up" in str(rig.api.get("/health").json()["problems"])


def test_worker_writes_an_entry_without_a_token(api, rig):
    api.save("/memories/a", "tea")
    [space] = rig.worker.spaces()
    access = ScopeAccess.for_worker(rig.services.store_rows.find(STORE_NAME), space)
    rig.services.entry_writer.create(access, NewEntry(path="/memories/b", contents="coffee"))
    assert ok(api.post(f"{ENTRIES}:search", scope="ann", query="coffee"))["results"]
    assert ok(api.get(f"{ENTRIES}:history", scope="ann", path="/memories/b"))["versions"][0]["updated_by"] == "memhold"
