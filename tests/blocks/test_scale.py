from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest

from memhold.api.sim.access import open_blocks
from memhold.blocks.keys import RecordId
from memhold.runtime.wiring import Services
from memhold.storage.table.base import Throttled
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from tests.support.api import Api, ok
from tests.support.histories import MEMORY, add, contents, failed, memory_pages, pairs
from tests.support.processes import ADMIN_TOKEN
from tests.support.seeding import bound

LOOKUPS = [
    {"conversationId": "7"},
    {"blockId": "a"},
    {"blockName": "Agent"},
    {"conversationId": "7", "blockId": "a"},
    {"conversationId": "7", "blockName": "Agent"},
]


def fill(backend, count, blocks=1):
    """Add records in blocks named `Bulk`, without the cost of HTTP."""
    services = Services(backend)
    access = open_blocks(services.gate, Caller(ADMIN_TOKEN), "default", Privilege.WRITE, services.stores)
    for number in range(count):
        record_id = RecordId("default", f"c{number}", f"bulk{number % blocks}")
        services.block_writer.add(access, record_id, "user", f"m{number}", "Bulk")


def test_five_thousand_records_are_all_listed_and_all_deleted_and_slow_no_lookup(metered_rig):
    api, usage = metered_rig.api, metered_rig.usage

    def lookup_costs():
        for query in LOOKUPS:
            usage.reset()
            assert pairs(api, **query)
            yield astuple(usage)

    kept = [("17", "a"), ("7", "a"), ("7", "b"), ("8", "b")]
    for conversation, block in kept:
        add(api, conversation, blockId=block, blockName="Agent")
    before = list(lookup_costs())
    fill(metered_rig.raw, 5000, blocks=50)
    assert list(lookup_costs()) == before

    usage.reset()
    pages = memory_pages(api)
    found = {record["conversationId"]: record["data"] for page in pages for record in page["memories"]}
    assert [len(page["memories"]) for page in pages] == [1000] * 5 + [4]
    assert all(found[f"c{number}"] == [{"role": "user", "content": f"m{number}"}] for number in range(5000))
    assert usage.round_trips < 150

    usage.reset()
    assert ok(api.delete(MEMORY, blockName="Bulk"))["deletedCount"] == 5000
    # On AWS these decide the time: a round trip takes tens of milliseconds, and a partition 1,000 units a second.
    assert usage.round_trips < 350
    assert usage.write_units < 23_000
    assert pairs(api) == kept


def test_an_add_costs_the_same_however_long_the_history(metered_rig):
    costs = []
    for _ in range(200):
        metered_rig.usage.reset()
        add(metered_rig.api, "c", "x" * 270)
        costs.append(astuple(metered_rig.usage))
    assert set(costs[20:]) == {(3, 5, 6)}


@pytest.mark.parametrize(("transactions", "status", "left"), [(0, 429, 120), (1, 500, 71)])
def test_a_bulk_delete_that_is_cut_off_says_so_and_can_be_repeated(
    api, backend, monkeypatch, transactions, status, left
):
    fill(backend, 120)
    allowed = [backend.table.transact] * transactions

    def throttle(writes):
        if not allowed:
            raise Throttled
        allowed.pop()(writes)

    with monkeypatch.context() as patch:
        patch.setattr(backend.table, "transact", throttle)
        error = failed(api.delete(MEMORY, blockName="Bulk"), status)
    assert ("stopped after 49 memories" if transactions else "nothing was written") in error
    assert ok(api.delete(MEMORY, blockName="Bulk"))["deletedCount"] == left


@pytest.fixture
def remote(server, store_name):
    api = Api.at(server.url)
    with api.http:
        yield bound(api, "ann", store_name)


@pytest.mark.on_engines("sqlite", "ministack")
def test_eight_writers_lose_nothing(remote):
    def write(writer):
        # Every fifth message is too large for its row.
        sent = [f"{writer}/{number}" + " " * (0 if number % 5 else 20_000) for number in range(15)]
        return sent, [add(remote, "c", content, blockName=f"name {writer}")["messageCount"] for content in sent]

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(write, range(8)))
    history = contents(remote)
    assert len(history) == 8 * 15
    for sent, counts in results:
        assert [history[count - 1] for count in counts] == sent
    assert sum(len(pairs(remote, blockName=f"name {writer}")) for writer in range(8)) == 1


@pytest.mark.on_engines("sqlite", "ministack")
def test_racing_deletes_count_each_record_once(remote):
    for number in range(60):
        add(remote, str(number))
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda _: ok(remote.delete(MEMORY, blockId="default"))["deletedCount"], range(4)))
    assert (sum(counts), pairs(remote)) == (60, [])
