"""What search and `recall` go by survives an export: metadata, times, pins and the store's settings."""

import pytest

from tests.recall.support import append, assistant, recall, said, search, start, user
from tests.support.api import ENTRIES, STORE, ok
from tests.transfer.support import BLOCKS, CONVERSATIONS, conversation_lines, data_of, file_of, record_lines

METADATA = {"tags": ["billing", "销售"], "none": [], "sure": 0.5, "count": 2**63 - 1, "seen": False, "by": ""}
MARCH, APRIL, MAY = (f"2024-0{month}-01T12:00:00.123000Z" for month in (3, 4, 5))
NOW = "2030-01-01T00:00:00Z"


def fill(source):
    api = source.api
    ok(api.patch(STORE, memory_store={"shared_scopes": ["org"]}))
    api.save("/memories/policy", "refunds take a week", "org")
    api.save("/memories/tagged", "a refund was paid", metadata=METADATA, event_time=MARCH)
    api.save("/memories/name", "Ann", pinned=True)
    api.save("/memories/deleted", "no refund", metadata=METADATA, event_time=MARCH, pinned=True)
    ok(source.ann.delete(ENTRIES, path="/memories/deleted"))
    # Its time stays that of its contents.
    api.save("/memories/described", "refund forms")
    source.rig.clock.skip(86_400)
    ok(source.ann.patch(ENTRIES, path="/memories/described", description="forms"))
    conversation = start(api, "I want a refund", metadata={"topic": "billing"}, event_time=APRIL)
    append(api, conversation, assistant("Your refund is on its way"), event_time=MAY)
    append(api, conversation, *(user(f"filler {number}") for number in range(120)), event_time=MARCH)
    append(api, conversation, user("thanks for the refund"))
    for content in ("block refund", "second block refund"):
        source.rig.clock.skip(86_400)
        source.say(content)


def unranked(results):
    return sorted((each | {"score": None, "relevance": None} for each in results), key=lambda each: each["excerpt"])


@pytest.mark.on_engines("sqlite", "ministack")
def test_target_searches_and_recalls_as_the_source_does(source, target):
    fill(source)
    target.load(export := source.export())
    assert data_of(target.export()) == data_of(export)
    for url, query in ((ENTRIES, {"view": "full"}), (f"{ENTRIES}:trash", {}), (BLOCKS, {"timestamps": True})):
        assert ok(target.ann.get(url, **query)) == ok(source.ann.get(url, **query))
    assert ok(target.ann.get(CONVERSATIONS)) == ok(source.ann.get(CONVERSATIONS))
    wanted = unranked(search(source.api, "refund"))
    assert len({each["event_time"] for each in wanted}) == 5
    for _ in ("pending", "indexed"):
        assert unranked(search(target.api, "refund")) == wanted
        early = {"metadata.topic": "billing", "event_time": {"$lt": MAY}}
        assert said(target.api, "refund", filter=early) == ["I want a refund"]
        assert target.api.paths(filter='{"metadata.tags": "销售"}') == ["/memories/tagged"]
        context = recall(target.api, "my refund", as_of=NOW)["context"]
        assert context == recall(source.api, "my refund", as_of=NOW)["context"]
        assert "Ann" in context and "refunds take a week" in context
        target.rig.drain()


def test_importing_again_writes_nothing(source, target):
    fill(source)
    target.load(export := source.export())
    for side in (source, target):
        rows, again = side.rig.all_rows(), side.load(export)
        assert again.told == []
        assert {outcome for counts in again.counts.values() for outcome in counts} == {"unchanged"}
        assert side.rig.all_rows() == rows


def test_times_stay_with_their_items_when_requests_run_out_of_time(source, target):
    fill(source)
    target.rig.services.imports.seconds_per_request = 0
    target.load(export := source.export())
    assert data_of(target.export()) == data_of(export)


CHANGES = [{"metadata": {"sure": True}}, {"metadata": {}}, {"pinned": False}, {"event_time": APRIL}]


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_change_at_the_source_is_applied_and_one_at_the_target_is_kept(source, target, change):
    source.api.save("/memories/a", "text", metadata={"sure": 1}, event_time=MARCH, pinned=True)
    target.load(source.export())
    ok(source.ann.patch(ENTRIES, path="/memories/a", **change))
    assert target.load(source.export()).counts == {"entries": {"updated": 1}}
    assert target.api.read("/memories/a") == source.api.read("/memories/a")

    ok(target.ann.patch(ENTRIES, path="/memories/a", metadata={"mine": True}))
    source.edit("a", "new text")
    assert target.load(source.export()).counts == {"entries": {"kept": 1}}
    assert target.api.read("/memories/a")["metadata"] == {"mine": True}


def test_new_store_gets_the_settings_and_an_existing_one_keeps_its_own(source, target):
    settings = {"search_conversations": False, "shared_scopes": ["org", "team"]}
    ok(source.api.patch(STORE, memory_store=settings))
    start(source.api, "I want a refund")
    target.load(export := source.export())
    assert ok(target.api.get(STORE)).items() >= settings.items()
    target.rig.drain()
    assert said(target.api, "refund") == []

    ok(target.api.patch(STORE, memory_store=(own := {"search_conversations": True, "shared_scopes": []})))
    target.load(export)
    assert ok(target.api.get(STORE)).items() >= own.items()
    target.rig.drain()
    assert said(target.api, "refund") == ["I want a refund"]


def test_search_follows_what_a_later_import_changes(source, target):
    conversation = source.start("oolong", "sencha", metadata={"topic": "tea"})
    target.load(source.export())
    target.rig.drain()
    source.pop(conversation, "oolong")
    source.append(conversation, "matcha")
    source.label(conversation, topic="green")
    target.load(source.export())
    for _ in ("pending", "indexed"):
        assert said(target.api, "oolong sencha matcha", filter={"metadata.topic": "green"}) == ["matcha", "sencha"]
        target.rig.drain()


def test_message_without_a_time_takes_that_of_its_historys_last_write(target):
    target.load(file_of(*conversation_lines("conv_1", "oolong", update_time=MAY), *record_lines("sencha")))
    times = {each["excerpt"]: each["event_time"] for each in search(target.api, "oolong sencha")}
    assert times == {"oolong": MAY, "sencha": "2025-02-01T00:00:00Z"}
