"""`expected_version` names one state of one entry, whatever else has been at its path."""

import pytest

from memhold.wire.fields import from_ms
from tests.support.api import ENTRIES, STORE, ok, refused

PATH, OTHER = "/memories/a", "/memories/b"
DAY = 86_400


def delete(api, path=PATH, **query):
    ok(api.delete(ENTRIES, scope="ann", path=path, **query))


def rename(api, path, new_path):
    return ok(api.post(f"{ENTRIES}:rename", scope="ann", path=path, new_path=new_path))


def recreate(api, rig):
    delete(api)
    api.save(PATH, "second")


def recreate_after_purge(api, rig):
    delete(api, purge=True)
    rig.settle()
    rig.clock.skip(28 * DAY)
    rig.drain()
    api.save(PATH, "second")


def recreate_in_batch(api, rig):
    delete(api)
    ok(api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=[{"path": PATH, "contents": "second"}]))


def rename_onto(api, rig):
    api.save(OTHER, "second")
    delete(api)
    rename(api, OTHER, PATH)


def rename_away(api, rig):
    rename(api, PATH, OTHER)
    api.save(PATH, "second", overwrite=True)


def expire(api, rig):
    rig.clock.skip(200)
    api.save(PATH, "second")


def expire_before_the_worker_hears(api, rig):
    rig.clock.skip(200)
    assert rig.raw.table.expire(rig.clock() // 1000)
    api.save(PATH, "second")


def import_another(api, rig):
    delete(api)
    entry = {"scope": "ann", "path": PATH, "contents": "second", "version": 1, "update_time": "2026-01-01T00:00:00Z"}
    ok(api.post("/api/memhold/v1/stores/main.default.notes/import/entries", entries=[entry]))


@pytest.mark.parametrize(
    "replace",
    [
        recreate,
        recreate_after_purge,
        recreate_in_batch,
        rename_onto,
        rename_away,
        expire,
        expire_before_the_worker_hears,
        import_another,
    ],
)
def test_stale_version_never_matches_another_entry(api, rig, replace):
    seen = api.save(PATH, "first", expire_time=from_ms(rig.clock() + 100_000).isoformat())["version"]
    replace(api, rig)
    stale = {"scope": "ann", "path": PATH, "expected_version": seen}
    refused(api.patch(ENTRIES, **stale, replace_all={"contents": "stale"}), 409)
    refused(api.post(ENTRIES, **stale, contents="stale", overwrite=True), 409)
    refused(api.delete(ENTRIES, **stale), 409)
    assert api.read(PATH)["contents"] == "second"


def test_path_starts_at_one_when_it_is_new_or_was_left_long_ago(api, rig):
    assert api.save(PATH)["version"] == 1
    delete(api)
    assert [api.save(path)["version"] for path in (PATH, OTHER)] == [2, 1]
    delete(api)
    rig.clock.skip(31 * DAY)
    assert api.save(PATH)["version"] == 1


def test_entry_that_comes_back_to_its_path_keeps_its_version(api):
    api.save(PATH)
    rename(api, PATH, OTHER)
    assert rename(api, OTHER, PATH)["version"] == 1


def test_entry_that_skips_versions_keeps_its_history(api):
    for number in range(5):
        api.save(PATH, str(number), overwrite=True)
    delete(api)
    texts = ["large " * 1000, "large " * 1000 + "more"]
    for text in texts:
        api.save(OTHER, text, overwrite=True)
    assert rename(api, OTHER, PATH)["version"] == 6
    versions = ok(api.get(f"{ENTRIES}:history", scope="ann", path=PATH))["versions"]
    assert [(each["version"], each["contents"]) for each in versions] == [(6, texts[1]), (2, texts[1]), (1, texts[0])]
    assert ok(api.post(f"{ENTRIES}:restore", scope="ann", path=PATH, version=1))["contents"] == texts[0]


def test_overwrite_honours_expected_version(api):
    where = {"scope": "ann", "path": PATH, "contents": "new"}
    refused(api.post(ENTRIES, **where, overwrite=True, expected_version=1), 409, "expected_version")
    api.save(PATH, "old")
    refused(api.post(ENTRIES, **where, overwrite=True, expected_version=2), 409, "expected_version")
    refused(api.post(ENTRIES, **where, expected_version=1), 400, "expected_version")
    assert ok(api.post(ENTRIES, **where, overwrite=True, expected_version=1))["version"] == 2


@pytest.mark.parametrize(
    ("verb", "fields", "named"),
    [
        ("", {"path": PATH, "text": "new", "overwrite": True}, "text"),
        ("", {"path": OTHER, "tags": ["a"]}, "tags"),
        ("", {"memory_entry": {"path": OTHER, "tags": ["a"]}}, "tags"),
        ("?overwrit=true", {"path": OTHER}, "overwrit"),
        (":batchCreate", {"entries": [{"path": OTHER, "text": "new"}]}, "entries[0].text"),
        (":batchCreate", {"entries": [{"path": OTHER}], "overwrite": True}, "overwrite"),
        (":search", {"query": "old", "filters": {}}, "filters"),
    ],
)
def test_unknown_field_is_refused_and_nothing_changes(api, verb, fields, named):
    api.save(PATH, "old")
    refused(api.post(ENTRIES + verb, scope="ann", **fields), 400, named)
    assert (api.paths(), api.read(PATH)["contents"]) == ([PATH], "old")


@pytest.mark.parametrize(
    ("method", "verb", "fields"),
    [
        ("post", "", {"path": OTHER, "contents": "new"}),
        ("post", "", {"path": PATH, "contents": "new", "overwrite": True}),
        ("post", ":batchCreate", {"entries": [{"path": OTHER}]}),
        ("post", ":rename", {"path": PATH, "new_path": OTHER}),
        ("post", ":restore", {"path": PATH, "version": 1}),
        ("delete", "", {"path": PATH}),
    ],
)
def test_every_entry_write_honours_its_idempotency_key(api, method, verb, fields):
    api.save(PATH, "old")
    send = getattr(api.with_headers({"Idempotency-Key": "once"}), method)
    first, after = ok(send(ENTRIES + verb, scope="ann", **fields)), ok(api.get(ENTRIES, scope="ann"))
    assert ok(send(ENTRIES + verb, scope="ann", **fields)) == first
    assert ok(api.get(ENTRIES, scope="ann")) == after


def test_versions_replaced_after_a_fast_clock_was_put_right_are_kept(api, rig):
    rig.clock.skip(40 * DAY)
    ok(api.patch(STORE, memory_store={"history_days": 60}))
    rig.clock.skip(-40 * DAY)
    for text in ("one", "two"):
        api.save(PATH, text, overwrite=True)
    assert len(ok(api.get(f"{ENTRIES}:history", scope="ann", path=PATH))["versions"]) == 2
