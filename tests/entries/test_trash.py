"""A deleted entry can be brought back for the store's `trash_days`."""

import pytest

from memhold.wire.fields import from_ms
from tests.support import mcp
from tests.support.api import ENTRIES, STORE, ok, refused
from tests.support.seeding import bound

PATH, DAY = "/memories/a", 86_400
LARGE = "quokka " * 1000


@pytest.fixture
def ann(api):
    return bound(api, "ann")


def trash(api, **query):
    return ok(api.get(f"{ENTRIES}:trash", **query))["entries"]


def undelete(api, path=PATH):
    return api.post(f"{ENTRIES}:undelete", path=path)


def delete_edited(ann, path=PATH):
    ann.save(path, LARGE)
    ann.save(path, "wombat " * 1000, overwrite=True)
    ok(ann.delete(ENTRIES, path=path))


@pytest.mark.on_engines("sqlite", "ministack")
def test_entry_that_a_model_deleted_comes_back_with_its_history(ann, rig):
    ann.save(PATH, LARGE)
    saved = ann.save(PATH, "wombat", overwrite=True)
    mcp.call(ann, "delete_memory", path=PATH)
    rig.settle()
    assert ann.paths() == ok(ann.post(f"{ENTRIES}:search", query="wombat"))["results"] == []
    [listed] = trash(ann, view="full")
    assert listed == saved | {"delete_time": listed["delete_time"]}
    assert ok(undelete(ann)) == saved == ann.read(PATH)
    assert [each["contents"] for each in ok(ann.get(f"{ENTRIES}:history", path=PATH))["versions"]] == ["wombat", LARGE]
    assert len(ok(ann.post(f"{ENTRIES}:search", query="wombat"))["results"]) == 1
    assert trash(ann) == []


def test_no_tool_can_purge(ann):
    ann.save(PATH, "kept")
    assert "purge" in mcp.failure(ann, "delete_memory", path=PATH, purge=True)
    assert ann.paths() == [PATH]


def test_each_entry_deleted_at_a_path_comes_back_in_turn(ann):
    for text in ("first", "second"):
        ann.save(PATH, text)
        ok(ann.delete(ENTRIES, path=PATH))
    assert ok(undelete(ann))["contents"] == "second"
    refused(undelete(ann), 409, "path")
    ok(ann.post(f"{ENTRIES}:rename", path=PATH, new_path="/memories/b"))
    back = ok(undelete(ann))
    assert (back["contents"], back["version"]) == ("first", 3)
    refused(undelete(ann), 404)


@pytest.mark.parametrize("is_live", [True, False])
def test_purge_empties_the_trash_of_its_path_alone(ann, rig, is_live):
    for _ in range(95):
        ann.save(PATH, "wombat")
        ok(ann.delete(ENTRIES, path=PATH))
    delete_edited(ann)
    ann.save(PATH + "b", "other")
    ok(ann.delete(ENTRIES, path=PATH + "b"))
    if is_live:
        ann.save(PATH, LARGE)
    ok(ann.delete(ENTRIES, path=PATH, purge=True))
    assert [entry["path"] for entry in trash(ann)] == [PATH + "b"]
    refused(ann.delete(ENTRIES, path=PATH, purge=True), 404)
    rig.settle()
    assert rig.rows_holding("quokka") == rig.rows_holding("wombat") == []


@pytest.mark.parametrize("how", ["time", "shorter setting", "erase"])
def test_trash_ends_and_its_text_leaves_the_tables(api, ann, rig, how):
    delete_edited(ann, "/memories/numbat")
    if how == "time":
        rig.clock.skip(7 * DAY)
    elif how == "erase":
        ok(api.delete(f"{STORE}/scopes", scope="ann"))
    else:
        ok(api.patch(STORE, memory_store={"trash_days": 0}))
        ok(api.patch(STORE, memory_store={"trash_days": 30}))
    assert trash(ann) == []
    refused(undelete(ann, "/memories/numbat"), 404)
    rig.settle()
    assert [rig.rows_holding(word) for word in ("quokka", "wombat", "numbat")] == [[]] * 3


def test_longer_setting_extends_the_trash_and_the_repair_spares_it(api, ann, rig):
    delete_edited(ann)
    ok(api.patch(STORE, memory_store={"trash_days": 20}))
    rig.settle()
    rig.clock.skip(15 * DAY)
    rig.drain()
    for space in rig.worker.spaces():
        rig.worker.repair(space)
    assert ok(undelete(ann))["contents"].startswith("wombat")
    assert len(ok(ann.get(f"{ENTRIES}:history", path=PATH))["versions"]) == 2


def test_trash_is_listed_in_pages_by_path_for_its_own_scope(api, ann):
    paths = [f"/memories/{'é' * 500}/{name}" for name in "ab"] + ["/memories/a", "/memories/a/b", "/memories/b"]
    for path in paths:
        ann.save(path)
        ok(ann.delete(ENTRIES, path=path))
    pages = [ok(ann.get(f"{ENTRIES}:trash", page_size=2))]
    while token := pages[-1].get("next_page_token"):
        pages.append(ok(ann.get(f"{ENTRIES}:trash", page_size=2, page_token=token)))
    listed = [entry["path"] for page in pages for entry in page["entries"]]
    assert (listed[:3], sorted(listed)) == (paths[2:], sorted(paths))
    assert [entry["path"] for entry in trash(ann, path_prefix=paths[1])] == [paths[1]]
    assert trash(bound(api, "bob")) == []


def test_past_expiry_is_refused_wherever_it_can_be_set(ann, rig):
    past = from_ms(rig.clock() - 1000).isoformat()
    ann.save(PATH, "kept")
    refused(ann.patch(ENTRIES, path=PATH, expire_time=past), 400, "expire_time")
    refused(ann.post(ENTRIES, path=PATH, overwrite=True, expire_time=past), 400, "expire_time")
    refused(ann.post(f"{ENTRIES}:batchCreate", entries=[{"path": "/memories/b", "expire_time": past}]), 400)
    assert (ann.paths(), ann.read(PATH)["contents"]) == ([PATH], "kept")
