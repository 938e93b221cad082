"""Round trips and capacity units, for an application's token and items of 300 bytes as stored."""

import json
from dataclasses import astuple

import pytest

from tests.support.api import ok
from tests.support.histories import Chat, said
from tests.support.meter import forget_callers

TEXT = "x" * 143


@pytest.fixture
def app(metered_rig):
    metered_rig.backend.leases.wait_out = lambda: None
    metered_rig.api.grant("app", "READ_MEMORY_STORE", "WRITE_MEMORY_STORE")
    return metered_rig.api.mint(principal="app")


def cost(rig, call, *, leases="live"):
    """Return round trips, read units and write units."""
    if leases == "expired":
        forget_callers(rig.backend)
    rig.usage.reset()
    call()
    return astuple(rig.usage)


def costs(rig, chat, item, leases):
    return {
        "list": cost(rig, chat.page, leases=leases),
        "get": cost(rig, lambda: ok(chat.api.get(f"{chat.items_url}/{item}")), leases=leases),
        "append": cost(rig, lambda: chat.say(TEXT), leases=leases),
    }


def test_calls_cost_the_same_at_twenty_items_and_at_twenty_thousand(metered_rig, app):
    short, long = Chat(app), Chat(app)
    short_ids = short.say(*[TEXT] * 20)
    long_ids = [item for _ in range(500) for item in long.say(*[TEXT] * 40)]
    assert len(json.dumps(short.page()["data"][0], separators=(",", ":"))) >= 300
    for leases, expected in [
        ("live", {"list": (2, 4, 0), "get": (3, 4, 0), "append": (2, 1, 6)}),
        ("expired", {"list": (4, 11, 0), "get": (5, 11, 0), "append": (4, 8, 6)}),
    ]:
        assert costs(metered_rig, short, short_ids[10], leases) == expected
        assert costs(metered_rig, long, long_ids[10_000], leases) == expected


def test_an_id_a_key_and_large_metadata_keep_an_append_within_four_round_trips_and_ten_units(metered_rig, app):
    chat = Chat(app, metadata={str(number): "v" * 512 for number in range(16)})
    keyed, items = app.with_headers({"Idempotency-Key": "k"}), [said(TEXT)[0] | {"id": "msg_mine"}]
    trips, _, units = cost(metered_rig, lambda: ok(keyed.post(chat.items_url, items=items)), leases="expired")
    assert (trips, units) == (4, 10)


def test_a_page_does_not_pay_for_the_large_item_after_it(metered_rig, app):
    chat = Chat(app)
    chat.say("A" * 2_000_000, TEXT)
    assert cost(metered_rig, lambda: chat.page(limit=1)) == (2, 2, 0)


def test_a_cursor_costs_one_more_round_trip(metered_rig, app):
    chat = Chat(app)
    newest = chat.say(*[TEXT] * 40)[-1]
    assert cost(metered_rig, lambda: chat.page(after=newest)) == (3, 6, 0)
    assert cost(metered_rig, lambda: chat.page(after=newest), leases="expired")[0] == 5
