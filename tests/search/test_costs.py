"""Round trips and capacity units, for entries of about 300 bytes."""

import random
from statistics import mean

import pytest

from memhold.runtime.wiring import Services
from memhold.search.asking import Wanted
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from tests.search.support import found, save, save_all
from tests.support.api import STORE_NAME, TOKENS, ok
from tests.support.meter import forget_callers, metered


class Prose:
    """Made-up words that follow Zipf's law, as real ones do."""

    def __init__(self):
        self._random = random.Random(0)
        letters = "etaoinshrdlcumwfgypb"
        words = ["".join(self._random.choices(letters, k=min(2 + rank // 10, 7))) for rank in range(10_000)]
        self._pool = self._random.choices(words, [1 / rank for rank in range(1, 10_001)], k=200_000)

    def words(self, count):
        return " ".join(self._random.choices(self._pool, k=count))

    def entry(self):
        return self.words(80)[:300]


@pytest.fixture
def prose():
    return Prose()


def test_a_create_costs_at_most_13_write_units_with_its_indexing(metered_rig, prose):
    rig, entries = metered_rig, 400
    rig.usage.reset()
    for number in range(entries):
        save(rig.api, f"notes/{number}.md", prose.entry())
        assert rig.worker.handle(rig.take_changes()) == []
    rig.settle()
    print(rig.usage.write_units / entries)
    assert rig.usage.write_units / entries <= 13


def test_a_search_of_10_000_entries_keeps_to_its_round_trips_and_units(metered_rig, prose):
    rig = metered_rig
    for start in range(0, 10_000, 200):
        save_all(rig.api, {f"notes/{number}.md": prose.entry() for number in range(start, start + 200)})
        rig.drain()
    caller = Caller(ok(rig.api.post(TOKENS, scope="ann"))["token"])
    backend, usage = metered(rig.raw, rig.backend.settings)
    services = Services(backend)

    def search():
        usage.reset()
        access = services.gate.open_scope(caller, STORE_NAME, "ann", Privilege.READ)
        assert (
            len(services.searches.entries(access.space, services.searches.ask(prose.words(6)), Wanted(10)).hits) == 10
        )
        return usage

    search()
    print(usage)
    assert usage.round_trips <= 7 and usage.read_units <= 80
    assert usage.write_units == 0
    units = [search().read_units for _ in range(30)]
    print(units)
    assert mean(units) <= 20
    for _ in range(10):
        forget_callers(backend)
        assert search().round_trips <= 5


def test_a_backlog_is_read_once_not_on_every_search(metered_rig, prose):
    rig = metered_rig
    save_all(rig.api, {f"notes/{number}.md": f"walrus {prose.entry()}" for number in range(200)})
    found(rig.api, "walrus")
    rig.usage.reset()
    assert len(found(rig.api, "walrus")) == 10
    assert rig.usage.read_units < 20
