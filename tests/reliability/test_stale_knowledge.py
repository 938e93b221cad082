"""A server or a job acts on what it read a moment ago, and that has changed."""

from dataclasses import replace

from memhold.storage.backend import Backend
from tests.reliability.faults import TappedTable
from tests.reliability.world import SETTINGS
from tests.support.api import ENTRIES, STORE, ok
from tests.support.rig import Rig

DAY = 24 * 3600


def test_store_made_while_its_name_is_still_being_deleted_keeps_its_writes(world):
    raw, leased, made = world.raw, replace(SETTINGS, lease_seconds=1), []

    def make_it_again(call):
        result = call.run()
        if call.method == "transact" and not made:
            made.append(other.api.create_store())
            other.api.save("/memories/new", "kept")
        return result

    with (
        Rig(Backend(raw.table, raw.index, leased, raw.clock)) as other,
        Rig(Backend(TappedTable(raw.table, make_it_again), raw.index, leased, raw.clock), raw) as deleting,
    ):
        other.api.read("/memories/small")
        ok(deleting.api.delete(STORE))
        assert other.api.paths() == ["/memories/new"]


def test_job_for_a_short_retention_that_was_undone_meanwhile_shortens_nothing(world):
    def set_days(rig, days):
        ok(rig.api.patch(STORE, memory_store={"history_days": days}))
        rig.drain()

    undone = []

    def undo_it(call):
        if call.method == "transact" and call.arguments[0][0].key.partition.startswith("history#") and not undone:
            undone.append(True)
            with world.process() as other:
                set_days(other, 30)
        return call.run()

    with world.process(undo_it) as rig:
        set_days(rig, 1)
        assert undone
        rig.clock.skip(2 * DAY)
        rig.drain()
        for path in ("/memories/small", "/memories/large"):
            assert len(ok(rig.api.get(f"{ENTRIES}:history", scope="ann", path=path))["versions"]) == 2
