"""The worker meets each fault at each of its storage calls, and the index and the purges converge all the same."""

from contextlib import suppress

import pytest

from memhold.deadlines import Deadline
from memhold.settings import SETTLE_SECONDS
from memhold.storage.table.base import TableError
from tests.reliability.catalog import WRITES
from tests.reliability.depth import LONG, sample
from tests.reliability.faults import Crash, FaultAt, Recorder, every_fault
from tests.reliability.view import differences
from tests.support.api import STORES, ok

pytestmark = pytest.mark.slow

# Between them, these start every kind of job that needs no embedding model.
CAUSES = [
    "shorten_retention",
    "lengthen_retention",
    "delete_store",
    "erase_scope",
    "revoke_principal",
    "create_batch",
    "drop_history",
    "delete_entry",
    "delete_conversation",
    "delete_item",
    "stop_indexing_messages",
]


def work_for_a_day(world, tap):
    """Do as Lambda does: a batch that is cut off comes again whole, and a record that failed comes again."""
    records = []
    with world.process(tap) as rig:
        for seconds in (0, SETTLE_SECONDS, 3600, 24 * 3600):
            rig.clock.skip(seconds)
            world.raw.table.expire(rig.clock() // 1000)
            records = rig.worker.handle(records + rig.take_changes())
            with suppress(TableError, Crash):
                rig.worker.sweep(60)
    with world.process() as rig:
        assert rig.worker.handle(records) == []


@pytest.mark.parametrize("name", WRITES if LONG else CAUSES)
def test_work_converges_whichever_call_fails(world, name):
    ok(world.send(WRITES[name]))
    work_for_a_day(world, recorder := Recorder())
    wanted = world.outcome()
    assert not {"jobs", "pending", "stray or missing segments"} & set(wanted.census)
    cases = every_fault(recorder.calls)
    writing = [case for case in cases if recorder.calls[case[0]].writes]
    reading = [case for case in cases if not recorder.calls[case[0]].writes]
    if name not in CAUSES:
        writing, reading = writing[::7], reading[::49]
    for number, fault in [*sample(writing, quick=8, seed=name), *sample(reading, quick=2, seed=name)]:
        world.reset()
        world.send(WRITES[name])
        work_for_a_day(world, FaultAt(number, fault))
        found, where = world.outcome(), f"{fault.name} at call {number} ({recorder.calls[number].method})"
        assert differences(found.now, wanted.now) == {}, where
        assert differences(found.later, wanted.later) == {}, where
        assert differences(found.census, wanted.census) == {}, where


def test_messages_deleted_before_they_were_indexed_are_confirmed_gone_together(world):
    for name in ("append_many_items", "delete_conversation"):
        ok(world.send(WRITES[name]))
    with world.process(recorder := Recorder()) as rig:
        for space in list(rig.worker.spaces()):
            rig.services.search.index_pending(space.whole.for_messages, Deadline(60))
    assert sum(call.method == "transact" for call in recorder.calls) < 10


def test_nothing_is_left_once_every_store_is_deleted(world):
    with world.process() as rig:
        for request in WRITES.values():
            if not request.url.endswith(("notes", "scopes")):
                request.send(rig.api, world.names)
        for store in ok(rig.api.get("/api/memhold/v1/stores"))["memory_stores"]:
            ok(rig.api.delete(f"{STORES}/{store['full_name']}"))
        rig.settle()
        kinds = {partition.partition("#")[0] for partition, _, _ in rig.all_rows()}
    # Tokens, and grants on a catalog, belong to no store.
    assert kinds == {"token", "tokens", "principal", "grants"}
    assert world.census()["grants"] == 1
