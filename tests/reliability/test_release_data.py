"""Each release's data folder opens whole. A failure here calls for a migration, never for a new file."""

import json
import operator
from datetime import datetime
from itertools import product
from zipfile import ZipFile

import pytest

from memhold.runtime.backends import open_embedded
from tests.recall.support import recall, recalled, said, search
from tests.reliability.contents import BLOCKS, CONVERSATIONS, SPOKEN, message
from tests.reliability.world import SETTINGS, StillClock, stored_rows
from tests.reliability.write_release_data import ERASED_WORD, RELEASES, SCOPE, write_release_data
from tests.support.api import ENTRIES, STORES, Api, ok
from tests.support.processes import run_server
from tests.support.rig import Rig
from tests.support.seeding import bound


def unpack(archive, folder):
    with ZipFile(archive) as opened:
        opened.extractall(folder)
    return json.loads((folder / "calls.json").read_text())


@pytest.fixture(params=sorted(RELEASES.glob("*.zip")), ids=lambda archive: archive.stem)
def recorded(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.fixture
def opened(recorded, tmp_path):
    (clock := StillClock()).ms = recorded["now_ms"]
    with Rig(open_embedded(tmp_path / "data", SETTINGS, clock)) as rig:
        yield rig


@pytest.fixture(params=["before the worker", "after the worker"])
def upgraded(request, opened):
    if request.param == "after the worker":
        opened.settle()
    return opened


def as_far_as(found, wanted):
    """Leave out the fields that a later release has added."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return {name: as_far_as(found[name], value) for name, value in wanted.items() if name in found}
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        return list(map(as_far_as, found, wanted))
    return found


def replay(api, recorded):
    """The writes among the calls repeat an Idempotency-Key, and so change nothing."""
    assert len(recorded["calls"]) > 50
    for call in recorded["calls"]:
        reply = api.http.request(call["method"], call["url"], headers=call["headers"], content=call["content"])
        assert (reply.status_code, as_far_as(reply.json(), call["reply"])) == (call["status"], call["reply"]), call[
            "url"
        ]


def test_there_is_a_release_to_open_and_the_next_can_be_written(tmp_path):
    assert list(RELEASES.glob("*.zip"))
    write_release_data(tmp_path / "next.zip")
    assert unpack(tmp_path / "next.zip", tmp_path)["calls"]


def test_server_reads_everything_as_it_was_written(recorded, tmp_path):
    with run_server(tmp_path) as server:
        replay(Api.at(server.url), recorded)


@pytest.mark.on_engines("ministack")
def test_same_rows_read_the_same_on_dynamodb(opened, recorded, rig):
    rig.backend.table.write_many(put=list(stored_rows(opened.raw.table).values()))
    rig.backend.index.write_many(put=list(stored_rows(opened.raw.index).values()))
    replay(rig.api, recorded)


def test_work_that_was_queued_is_finished_and_the_index_can_be_rebuilt(opened, recorded):
    assert opened.rows_holding(ERASED_WORD)
    opened.drain()
    assert opened.rows_holding(ERASED_WORD) == []
    replay(opened.api, recorded)
    for space in opened.worker.spaces():
        opened.services.search.engine.rebuilder.reindex(space)
    replay(opened.api, recorded)


# What `ann` said, apart from two stop words and the item "large", which was deleted.
OLD_ITEMS, OLD_BLOCK_MESSAGES = ["b", "c", "first", "last"], ["hello", "long", "new", "old"]


def heard(api, **fields):
    return [excerpt.strip() for excerpt in said(api, SPOKEN, top_k=50, **fields)]


def test_old_messages_are_found_with_no_manual_step(upgraded):
    api = upgraded.api
    for _ in ("as first read", "once indexed"):
        assert heard(api) == sorted(OLD_ITEMS + OLD_BLOCK_MESSAGES)
        assert set(recalled(api, SPOKEN)) >= {*OLD_ITEMS, *OLD_BLOCK_MESSAGES}
        assert [found["item_id"] for found in search(api, "a")] == ["a"]
        assert [(found["conversation_id"], found["block_id"]) for found in search(api, "more")] == [("7", "agent")]
        assert heard(api, filter={"event_time": {"$lt": "2100-01-01T00:00:00Z"}}) == ["b", "old"]
        assert said(api, ERASED_WORD, scope="gone") == recalled(api, ERASED_WORD, scope="gone") == []
        upgraded.drain()


@pytest.mark.parametrize("first_write", ["append", "delete"])
def test_old_messages_are_found_though_a_write_makes_the_first_index(opened, first_write):
    api = bound(opened.api, "ann")
    items = f"{CONVERSATIONS}/{ok(api.post(CONVERSATIONS, external_id='chat'))['id']}/items"
    ok(api.post(items, items=[message("m59")]) if first_write == "append" else api.delete(f"{items}/first"))
    opened.drain()
    assert heard(api) == sorted({*OLD_ITEMS, *OLD_BLOCK_MESSAGES} ^ {"m59" if first_write == "append" else "first"})


def test_old_conversation_lends_its_metadata_to_its_messages(upgraded):
    api = bound(upgraded.api, SCOPE)
    (chat,) = ok(api.get(CONVERSATIONS))["data"]
    ok(api.post(f"{CONVERSATIONS}/{chat['id']}/items", items=[message("sencha")]))
    for topic, found in (("tea", ["sencha"]), ("coffee", [])):
        assert said(api, "sencha", scope=SCOPE, filter={"metadata.topic": topic}) == found


@pytest.mark.parametrize("scope", ["ann", SCOPE])
def test_filters_on_time_are_right_on_an_old_index(upgraded, scope):
    api, query = bound(upgraded.api, scope), "tea" if scope == "ann" else "word2"
    ok(api.post(ENTRIES, path="/memories/dated", contents=query, event_time="2020-01-01T00:00:00Z"))

    def listed(**fields):
        return ok(api.get(ENTRIES, page_size=1000, **fields))["entries"]

    def found(**fields):
        return [each["memory_entry"] for each in ok(api.post(f"{ENTRIES}:search", query=query, **fields))["results"]]

    def paths(entries):
        return sorted(entry["path"] for entry in entries)

    # The second time, the old segment has had the chance to be merged with new ones.
    for _ in range(2):
        entries, matching = listed(), found()
        times = {entry["path"]: datetime.fromisoformat(entry["event_time"]) for entry in entries}
        for time, name in product(set(times.values()), ["lt", "gte", "eq", "ne"]):
            test, compare = {"event_time": {f"${name}": time.isoformat()}}, getattr(operator, name.replace("gte", "ge"))
            for wanted, outcome in ((test, True), ({"$not": test}, False)):
                passing = {path for path in times if compare(times[path], time) == outcome}
                assert paths(listed(filter=json.dumps(wanted))) == sorted(passing), wanted
                best = [entry for entry in matching if entry["path"] in passing]
                assert paths(found(filter=wanted)) == paths(best), wanted
                assert len(found(filter=wanted, top_k=1)) == min(len(best), 1), wanted
                sources = recall(api, f"{query} please", scope=scope, filter=wanted)["sources"]
                assert paths(each for each in sources if each["kind"] == "entry") == paths(best), wanted
        upgraded.drain()


def test_old_data_can_be_changed_and_deleted(opened):
    api = bound(opened.api, "ann")
    assert ok(api.patch(ENTRIES, path="/memories/large", insert={"insert_text": "sencha"}))["version"] == 4
    chat = ok(api.post(CONVERSATIONS, external_id="chat"))["id"]
    ok(api.post(f"{CONVERSATIONS}/{chat}/items", items=[message("newest")]))
    record = ok(api.post(BLOCKS, conversationId="7", blockId="agent", role="user", content="again"))["memories"][0]
    opened.settle()
    assert record["messageCount"] == 4
    items = ok(api.get(f"{CONVERSATIONS}/{chat}/items", order="asc"))["data"]
    assert [item["id"] for item in items] == ["first", "last", "c", "newest"]
    assert ok(api.post(f"{ENTRIES}:search", query="sencha"))["results"][0]["memory_entry"]["path"] == "/memories/large"

    for store in ok(opened.api.get("/api/memhold/v1/stores"))["memory_stores"]:
        ok(opened.api.delete(f"{STORES}/{store['full_name']}"))
    opened.settle()
    assert {row[0].partition("#")[0] for row in opened.all_rows()} == {"token", "tokens", "principal", "grants"}
