import pytest

from memhold.wire.fields import from_ms
from tests.support.api import ENTRIES, STORE, ok, refused

PATH = "/memories/a.md"
DAY = 86_400
# Small contents live in the entry's row, and large ones in a blob.
sizes = pytest.mark.parametrize("padding", ["", " " * 5000], ids=["small", "large"])


def rewrite(api, contents, path=PATH, **fields):
    return ok(api.patch(ENTRIES, scope="ann", path=path, replace_all={"contents": contents}, **fields))


def history(api, path=PATH, **query):
    return ok(api.get(f"{ENTRIES}:history", scope="ann", path=path, **query))


def texts(api, path=PATH):
    return [version["contents"].strip() for version in history(api, path)["versions"]]


def set_history_days(api, days):
    ok(api.patch(STORE, memory_store={"history_days": days}, update_mask="history_days"))


def in_seconds(rig, seconds):
    return from_ms(rig.clock() + seconds * 1000).isoformat()


@sizes
@pytest.mark.on_engines("sqlite", "ministack")
def test_history_pages_newest_first_with_authors(api, padding):
    api.grant("app", "WRITE_MEMORY_STORE")
    api.save(PATH, "one" + padding)
    rewrite(api.mint(principal="app"), "two" + padding)
    rewrite(api, "three" + padding)
    first = history(api, page_size=2)
    last = history(api, page_size=2, page_token=first["next_page_token"])
    assert "next_page_token" not in last
    found = [(v["version"], v["contents"].strip(), v["updated_by"]) for v in first["versions"] + last["versions"]]
    assert found == [(3, "three", "admin"), (2, "two", "app"), (1, "one", "admin")]


@sizes
def test_restore_writes_the_old_text_as_a_new_version(rig, api, padding):
    api.save(PATH, "one" + padding, description="first")
    rewrite(api, "two" + padding, description="second")
    restored = ok(api.post(f"{ENTRIES}:restore", scope="ann", path=PATH, version=1))
    assert (restored["version"], restored["description"]) == (3, "first")
    assert texts(api) == ["one", "two", "one"]
    refused(api.post(f"{ENTRIES}:restore", scope="ann", path=PATH, version=4), 404, "version")
    ok(api.delete(f"{ENTRIES}:history", scope="ann", path=PATH))
    rig.settle()
    assert api.read(PATH)["contents"] == "one" + padding


@sizes
def test_dropping_history_keeps_the_current_and_later_versions(rig, api, padding):
    api.save(PATH, "quokka" + padding)
    rewrite(api, "two" + padding)
    ok(api.delete(f"{ENTRIES}:history", scope="ann", path=PATH))
    assert texts(api) == ["two"]
    refused(api.post(f"{ENTRIES}:restore", scope="ann", path=PATH, version=1), 404)
    rewrite(api, "three" + padding)
    rig.settle()
    assert texts(api) == ["three", "two"]
    assert rig.rows_holding("quokka") == []


@sizes
def test_purging_an_entry_deletes_its_history_and_spares_its_successor(rig, api, padding):
    api.save(PATH, "quokka" + padding)
    rewrite(api, "quokka again" + padding)
    ok(api.delete(ENTRIES, scope="ann", path=PATH, purge=True))
    api.save(PATH, "fresh" + padding)
    rewrite(api, "fresher" + padding)
    rig.settle()
    assert texts(api) == ["fresher", "fresh"]
    assert rig.rows_holding("quokka") == []


@sizes
def test_rename_keeps_history_and_refuses_a_taken_path(rig, api, padding):
    api.save(PATH, "one" + padding)
    rewrite(api, "two" + padding)
    api.save("/memories/taken", "other")
    for taken in ("/memories/taken", PATH):
        refused(api.post(f"{ENTRIES}:rename", scope="ann", path=PATH, new_path=taken), 409, "new_path")
    assert ok(api.post(f"{ENTRIES}:rename", scope="ann", path=PATH, new_path="/memories/b"))["path"] == "/memories/b"
    rig.settle()
    assert api.paths() == ["/memories/b", "/memories/taken"]
    assert texts(api, "/memories/b") == ["two", "one"]
    refused(api.post(f"{ENTRIES}:rename", scope="ann", path=PATH, new_path="/memories/c"), 404, "path")


@sizes
def test_versions_go_thirty_days_after_they_were_replaced(rig, api, padding):
    api.save(PATH, "quokka" + padding)
    rig.clock.skip(100 * DAY)
    rewrite(api, "two" + padding)
    rig.clock.skip(30 * DAY - 60)
    rig.drain()
    assert texts(api) == ["two", "quokka"]
    rig.clock.skip(120)
    assert texts(api) == ["two"]
    rig.settle()
    assert rig.rows_holding("quokka") == []


@sizes
def test_zero_history_days_keeps_none_and_drops_what_there_was(rig, api, padding):
    api.save(PATH, "quokka" + padding)
    rewrite(api, "quokka again" + padding)
    set_history_days(api, 0)
    rewrite(api, "three" + padding)
    assert texts(api) == ["three"]
    set_history_days(api, 30)
    assert texts(api) == ["three"]
    rig.settle()
    assert rig.rows_holding("quokka") == []


@sizes
def test_longer_history_days_extends_the_versions_still_kept(rig, api, padding):
    api.save(PATH, "one" + padding)
    rewrite(api, "two")
    set_history_days(api, 90)
    rig.drain()
    rig.clock.skip(60 * DAY)
    rig.drain()
    assert texts(api) == ["two", "one"]


@sizes
def test_expired_entry_is_gone_from_every_read_before_its_ttl_fires(rig, api, padding):
    api.save(PATH, "quokka" + padding, expire_time=in_seconds(rig, 60))
    rewrite(api, "quokka again" + padding)
    assert "expire_time" in api.read(PATH)
    rig.clock.skip(61)
    assert api.paths() == api.paths(view="full") == []
    for route in ("get", "history"):
        refused(api.get(f"{ENTRIES}:{route}", scope="ann", path=PATH), 404)
    refused(api.patch(ENTRIES, scope="ann", path=PATH, expire_time=None), 404)
    refused(api.delete(ENTRIES, scope="ann", path=PATH), 404)
    rig.settle()
    assert rig.rows_holding("quokka") == []


@sizes
def test_expired_entry_frees_its_path(rig, api, padding):
    api.save(PATH, "quokka" + padding, expire_time=in_seconds(rig, 60))
    rewrite(api, "quokka again" + padding)
    rig.clock.skip(61)
    assert api.save(PATH, "fresh" + padding)["version"] == 3
    rig.settle()
    assert texts(api) == ["fresh"]
    assert rig.rows_holding("quokka") == []


def test_null_clears_the_expiry(rig, api):
    api.save(PATH, "x", expire_time=in_seconds(rig, 60))
    assert "expire_time" not in ok(api.patch(ENTRIES, scope="ann", path=PATH, expire_time=None))
    rig.settle()
    assert api.paths() == [PATH]


def test_repair_removes_what_a_lost_ttl_record_left_and_nothing_else(rig, api):
    padding = " " * 5000
    api.save(PATH, "quokka" + padding, expire_time=in_seconds(rig, 60))
    rewrite(api, "quokka again" + padding)
    api.save("/memories/kept", "one" + padding)
    rewrite(api, "two" + padding, "/memories/kept")
    rig.clock.skip(3600)
    assert rig.backend.table.expire(rig.clock() // 1000) == 1
    rig.take_changes()
    assert rig.rows_holding("quokka")
    for space in rig.worker.spaces():
        rig.worker.repair(space)
    assert rig.rows_holding("quokka again") == rig.rows_holding("quokka  ") == []
    assert texts(api, "/memories/kept") == ["two", "one"]


def test_chunks_of_a_write_that_never_committed_are_swept(rig, api):
    api.save(PATH, "first")
    refused(api.post(ENTRIES, scope="ann", path=PATH, contents="quokka" + " " * 5000), 409)
    rig.settle()
    assert rig.rows_holding("quokka") == []
