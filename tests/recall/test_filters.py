"""Metadata, event times and pins on entries, and the filters on them."""

import json

import pytest

from tests.support.api import ENTRIES, ok, refused

SAVED = {
    "a": {"metadata": {"source": "chat", "tags": ["billing", "vip"], "n": 1}, "event_time": "2026-01-01T00:00:00Z"},
    "b": {"metadata": {"source": "mail", "tags": "billing", "n": 2.5}, "event_time": "2026-07-01T00:00:00Z"},
    "c": {"metadata": {"n": True}, "event_time": "2026-08-01T00:00:00Z"},
    "d": {"metadata": {"n": "1", "a.b": "x"}},
    "e": {},
}
CASES = [
    ({}, "abcde"),
    ({"metadata.source": "chat"}, "a"),
    ({"metadata.tags": "billing"}, "ab"),
    ({"metadata.tags": {"$ne": "vip"}}, "bcde"),
    ({"metadata.n": 1.0}, "a"),
    ({"metadata.n": True}, "c"),
    ({"metadata.n": "1"}, "d"),
    ({"metadata.n": {"$gte": 1, "$lt": 2.5}}, "a"),
    ({"metadata.n": {"$in": [2.5, "1"]}}, "bd"),
    ({"metadata.n": {"$in": []}}, ""),
    ({"metadata.n": {"$exists": False}}, "e"),
    ({"metadata.a.b": "x"}, "d"),
    ({"event_time": {"$gte": "2026-07-01T02:00:00+02:00", "$lte": "2026-08-01T00:00:00Z"}}, "bc"),
    ({"event_time": "2026-01-01T00:00:00Z"}, "a"),
    ({"$or": [{"metadata.source": "mail"}, {"metadata.n": True}], "$not": {"metadata.tags": "billing"}}, "c"),
    ({"$and": [{"metadata.tags": "billing"}, {"metadata.tags": "vip"}]}, "a"),
    ({"$not": {}}, ""),
]


def names(entries):
    return "".join(sorted(entry["path"][-1] for entry in entries))


def found(api, **fields):
    results = ok(api.post(f"{ENTRIES}:search", scope="ann", query="tea", **fields))["results"]
    return names(result["memory_entry"] for result in results)


@pytest.mark.on_engines("sqlite", "moto")
def test_listing_and_search_agree_before_and_after_indexing(api, rig):
    for name, fields in SAVED.items():
        api.save(f"/memories/{name}", "tea", **fields)
    for catch_up in (lambda: None, rig.drain):
        catch_up()
        for wanted, expected in CASES:
            listed = ok(api.get(ENTRIES, scope="ann", filter=json.dumps(wanted)))["entries"]
            assert (names(listed), found(api, filter=wanted)) == (expected, expected), wanted


def test_filter_reads_only_what_it_returns(metered_rig):
    api, wanted = metered_rig.api, {"metadata.kind": "rare"}
    for start in range(0, 1000, 40):
        batch = [{"path": f"/memories/{n}", "contents": "tea " * 300} for n in range(start, start + 40)]
        ok(api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=batch))
    for name in "xyz":
        api.save(f"/memories/{name}", f"some tea, and {'other things ' * 50}", metadata={"kind": "rare"})
    metered_rig.drain()
    metered_rig.usage.reset()
    assert found(api, filter=wanted, top_k=3) == "xyz"
    listing = {"scope": "ann", "filter": json.dumps(wanted), "page_size": 2}
    first = ok(api.get(ENTRIES, **listing))
    second = ok(api.get(ENTRIES, **listing, page_token=first["next_page_token"]))
    assert (names(first["entries"]), names(second["entries"])) == ("xy", "z")
    assert metered_rig.usage.read_units < 25


@pytest.mark.parametrize(
    "bad",
    [
        {"tags": "a"},
        {"role": "user"},
        {"metadata.": 1},
        {"metadata.a": None},
        {"metadata.a": ["b"]},
        {"metadata.a": {}},
        {"metadata.a": {"$regex": "b"}},
        {"metadata.a": {"$in": "b"}},
        {"event_time": {"$gt": 1700000000}},
        {"$or": []},
        {"$or": [{"$or": [{"metadata.a": 1}] * 100}] * 100},
        "not json",
        "",
    ],
)
def test_bad_filter_is_refused(api, bad):
    refused(api.post(f"{ENTRIES}:search", scope="ann", query="tea", filter=bad), param="filter")


@pytest.mark.parametrize(
    "bad",
    [{"a": {}}, {"a": None}, {"a": [1]}, {"a": 2**63}, {"a": "x" * 4096}, dict.fromkeys(map(str, range(33)), 1), []],
)
def test_bad_metadata_is_refused(api, bad):
    refused(api.post(ENTRIES, scope="ann", path="/memories/a", metadata=bad), param="metadata")


def test_metadata_is_replaced_whole_versioned_and_no_words(api):
    target = {"scope": "ann", "path": "/memories/a"}
    api.save(target["path"], "coffee", metadata={"drink": "tea", "n": 1}, pinned=True)
    assert found(api) == ""
    updated = ok(api.patch(ENTRIES, **target, metadata={"n": 2}))
    assert (updated["metadata"], updated["version"], updated["pinned"]) == ({"n": 2}, 2, True)
    assert ok(api.patch(ENTRIES, **target, insert={"insert_text": "x"}))["metadata"] == {"n": 2}
    assert ok(api.post(f"{ENTRIES}:restore", **target, version=1))["metadata"] == {"drink": "tea", "n": 1}


def test_event_time_follows_the_contents_unless_it_was_given(api, rig):
    target = {"scope": "ann", "path": "/memories/a"}
    created = api.save(target["path"], "tea")
    rig.clock.skip(10)
    assert ok(api.patch(ENTRIES, **target, pinned=True))["event_time"] == created["create_time"]
    edited = ok(api.patch(ENTRIES, **target, insert={"insert_text": "x"}))
    assert edited["event_time"] == edited["update_time"]
    ok(api.patch(ENTRIES, **target, event_time="2020-01-01T00:00:00Z"))
    edited = ok(api.patch(ENTRIES, **target, insert={"insert_text": "y"}))
    assert edited["event_time"] == "2020-01-01T00:00:00Z"
    assert ok(api.patch(ENTRIES, **target, event_time=None))["event_time"] == edited["update_time"]


def test_writer_who_cannot_read_learns_no_metadata(api):
    api.save("/memories/a", "tea", metadata={"secret": "x"})
    api.grant("writer", "WRITE_MEMORY_STORE")
    reply = ok(api.mint(principal="writer").patch(ENTRIES, scope="ann", path="/memories/a", pinned=True))
    assert "metadata" not in reply
