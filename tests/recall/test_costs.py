"""Round trips and capacity units, for an application's token and messages of about 300 bytes."""

import pytest

from tests.recall.support import append, assistant, recall, start, user
from tests.search.test_costs import Prose
from tests.support.api import ENTRIES, STORE, ok
from tests.support.meter import forget_callers
from tests.support.rig import Rig

APPENDS = 400


@pytest.fixture
def prose():
    return Prose()


@pytest.fixture
def app(metered_rig):
    metered_rig.backend.leases.wait_out = lambda: None
    metered_rig.api.grant("app", "READ_MEMORY_STORE", "WRITE_MEMORY_STORE")
    return metered_rig.api.mint(principal="app")


@pytest.fixture
def worker(metered_rig):
    """As on AWS, what the indexer has cached is of no use to a recall."""
    with Rig(metered_rig.raw) as rig:
        yield rig


@pytest.fixture
def chat(metered_rig, app, prose, worker, monkeypatch):
    """The last of ten indexed conversations, in a scope that has entries, and beside a shared scope."""
    monkeypatch.setattr("memhold.recall.service._THREADS", metered_rig.usage.chain)
    ok(metered_rig.api.patch(STORE, memory_store={"shared_scopes": ["company"]}))
    forget_callers(metered_rig.backend)
    for scope in ("ann", "company"):
        entries = [{"path": f"/memories/{number}.md", "contents": prose.entry()} for number in range(40)]
        ok(app.post(f"{ENTRIES}:batchCreate", scope=scope, entries=entries))
    for _ in range(10):
        append(app, chat := start(app), *(user(prose.entry()) for _ in range(300)))
        worker.drain()
    recall(app, prose.words(12), conversation_id=chat, history_tokens=2000)
    return chat


def turn(prose, messages=2):
    return [user(prose.entry()), assistant(prose.entry())][:messages]


def sequential_trips(rig, app, chat, query):
    rig.usage.reset()
    reply = recall(app, query, conversation_id=chat, history_tokens=2000)
    assert reply["items"] and reply["sources"]
    return rig.usage.chain.length


@pytest.mark.parametrize(("messages", "burst"), [(1, 1), (1, 10), (2, 2), (2, 10)])
def test_an_append_costs_at_most_14_write_units_with_its_indexing(metered_rig, app, prose, messages, burst):
    """The indexer runs once after each `burst` of appends."""
    rig, chat = metered_rig, start(app)
    rig.usage.reset()
    for _ in range(APPENDS // burst):
        for _ in range(burst):
            append(app, chat, *turn(prose, messages))
        assert rig.worker.handle(rig.take_changes()) == []
    rig.settle()
    assert rig.usage.write_units / APPENDS <= 14


def test_a_recall_reads_its_window_its_entries_and_a_shared_scope_at_the_same_time(metered_rig, app, chat, prose):
    sources = recall(app, prose.words(12), max_tokens=10_000)["sources"]
    assert {(each["kind"], each["scope"]) for each in sources} == {
        ("item", "ann"),
        ("entry", "ann"),
        ("entry", "company"),
    }
    assert 3 <= sequential_trips(metered_rig, app, chat, prose.words(12)) < metered_rig.usage.round_trips / 2


@pytest.mark.parametrize("leases", ["live", "expired"])
@pytest.mark.parametrize("before", ["nothing", "an append", "an indexed append", "a shared write"])
def test_a_warm_recall_takes_at_most_6_sequential_round_trips(metered_rig, app, chat, prose, worker, before, leases):
    trips = []
    for number in range(20):
        if before == "a shared write":
            app.save(f"/memories/new-{number}", prose.entry(), scope="company")
        elif before != "nothing":
            append(app, chat, *turn(prose))
        if before == "an indexed append":
            worker.drain()
        if leases == "expired":
            forget_callers(metered_rig.backend)
        trips.append(sequential_trips(metered_rig, app, chat, prose.words(12)))
    assert max(trips) <= 6


def test_a_scope_in_which_nothing_is_said_is_read_only_once(metered_rig, app):
    append(app, start(app), *[{"type": "sealed", "data": "x" * 1000}] * 400)
    recall(app, "tea")
    metered_rig.drain()
    metered_rig.usage.reset()
    assert recall(app, "tea")["sources"] == []
    assert metered_rig.usage.read_units < 15
