"""Each release's data folder opens whole. A failure here calls for a migration, never for a new file."""

import json
from zipfile import ZipFile

import pytest

from memhold.runtime.backends import open_embedded
from tests.reliability.contents import BLOCKS, CONVERSATIONS, message
from tests.reliability.world import SETTINGS, StillClock, stored_rows
from tests.reliability.write_release_data import ERASED_WORD, RELEASES, write_release_data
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
