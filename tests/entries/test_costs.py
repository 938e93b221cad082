"""Round trips with expired leases, and capacity units with live ones, for the dearest kind of caller."""

import pytest

from tests.support.api import ENTRIES, ok
from tests.support.meter import forget_callers


@pytest.fixture
def app(metered_rig):
    """A principal whose privileges come from the catalog, so the gate has the most to read."""
    admin = metered_rig.api
    admin.save("/memories/first.md", "x" * 300)
    metered_rig.backend.leases.wait_out = lambda: None
    admin.grant("app", "READ_MEMORY_STORE", "WRITE_MEMORY_STORE", on="catalog/main")
    return admin.mint(principal="app")


def measure(rig, call):
    forget_callers(rig.backend)
    rig.usage.reset()
    call(1)
    round_trips = rig.usage.round_trips
    rig.usage.reset()
    call(2)
    return round_trips, rig.usage.read_units, rig.usage.write_units


def test_get_takes_three_round_trips_and_one_read_unit(metered_rig, app):
    assert measure(metered_rig, lambda _: app.read("/memories/first.md")) == (3, 1, 0)


def test_create_takes_three_round_trips_and_six_write_units(metered_rig, app):
    assert measure(metered_rig, lambda number: app.save(f"/memories/{number}.md", "x" * 300)) == (3, 0, 6)


def test_update_takes_four_round_trips_and_six_write_units(metered_rig, app):
    def update(_):
        ok(app.patch(ENTRIES, scope="ann", path="/memories/first.md", insert={"insert_text": "y"}))

    assert measure(metered_rig, update) == (4, 1, 6)
