from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import ENTRIES, STORES, Api, ok, refused

PATH = "/memories/a.md"


def edit(api, **change):
    return api.patch(ENTRIES, scope="ann", path=PATH, **change)


@pytest.mark.parametrize(
    ("before", "line", "text", "after"),
    [
        ("a\nb", 1, "x", "a\nx\nb"),
        ("a", None, "x", "a\nx"),
        ("a", 1, "x", "a\nx"),
        ("a\n", 1, "x", "a\nx"),
        ("a\n", None, "x\n", "a\nx\n"),
        ("a\nb", 0, "x\ny", "x\ny\na\nb"),
        ("a\nb", 1, "x\n", "a\nx\nb"),
        ("", 0, "x", "x"),
        ("", None, "x", "x"),
        ("\n", 1, "x", "\nx"),
        ("a\n\nb", 2, "x", "a\n\nx\nb"),
        ("a", None, "", "a"),
        ("a\rb\x0cc\u2028d\r\ne", 1, "x", "a\rb\x0cc\u2028d\r\nx\ne"),
    ],
)
def test_insert_adds_whole_lines(api, before, line, text, after):
    api.save(PATH, before)
    assert ok(edit(api, insert={"insert_line": line, "insert_text": text}))["contents"] == after


@pytest.mark.parametrize(
    ("before", "line"), [("a\n", 2), ("", 1), ("a\rb", 2), ("a", -1), ("a", True), ("a", 0.5), ("a", 10**30)]
)
def test_insert_outside_the_text_is_refused(api, before, line):
    api.save(PATH, before)
    refused(edit(api, insert={"insert_line": line, "insert_text": "x"}), param="insert.insert_line")
    assert api.read(PATH)["version"] == 1


def test_str_replace_needs_exactly_one_match(api):
    api.save(PATH, "tea, tea and jam")
    assert "0 times" in refused(edit(api, str_replace={"old_str": "milk", "new_str": "x"}))["message"]
    assert "several" in refused(edit(api, str_replace={"old_str": "tea", "new_str": "x"}))["message"]
    refused(edit(api, str_replace={"old_str": "", "new_str": "x"}), param="str_replace.old_str")
    refused(edit(api, str_replace={"old_str": "jam"}), param="str_replace.new_str")
    assert ok(edit(api, str_replace={"old_str": " and jam", "new_str": ""}))["contents"] == "tea, tea"


def test_description_changes_only_when_given(api):
    api.save(PATH, "x", description="first")
    assert ok(edit(api, replace_all={"contents": ""}))["description"] == "first"
    assert ok(edit(api, replace_all={"contents": "y"}, description="second"))["description"] == "second"
    cleared = ok(edit(api, description=""))
    assert (cleared["description"], cleared["contents"]) == ("", "y")


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({}, "body"),
        ({"description": None}, "body"),
        ({"replace_all": {"contents": "y"}, "insert": {"insert_text": "z"}}, "body"),
        ({"contents": "y"}, "contents"),
        ({"replace_all": {}}, "replace_all.contents"),
        ({"replace_all": {"content": "y"}}, "replace_all.content"),
        ({"insert": {"insert_text": "y", "line": 0}}, "insert.line"),
        ({"insert": {"insert_text": "y" * 262_144}}, "insert.insert_text"),
        ({"str_replace": {"old_str": "x", "new_str": "y" * 262_144}}, "str_replace.new_str"),
    ],
    ids=range(9),
)
def test_bad_update_changes_nothing(api, change, param):
    saved = api.save(PATH, "x.")
    refused(edit(api, **change), param=param)
    assert api.read(PATH) == saved


def test_update_takes_the_fields_that_databricks_clients_add(api):
    api.save(PATH)
    ok(edit(api, description="d", creation_reason="asked", creation_source="CREATION_SOURCE_ONLINE_AGENT"))


@pytest.mark.on_engines("sqlite", "ministack")
def test_repeated_update_with_a_key_applies_once(api):
    api.save(PATH, "a")
    keyed = api.with_headers({"Idempotency-Key": "k"})
    first = ok(edit(keyed, str_replace={"old_str": "a", "new_str": "b"}))
    ok(edit(api, insert={"insert_text": "c"}))
    assert ok(edit(keyed, str_replace={"old_str": "a", "new_str": "b"})) == first
    refused(edit(keyed, insert={"insert_text": "other"}), param="Idempotency-Key")
    assert api.read(PATH)["contents"] == "b\nc"


def test_key_is_per_principal_and_target_and_lasts_a_day(rig, api):
    api.save(PATH, "a")
    api.save("/memories/b.md", "a")
    api.grant("app", "WRITE_MEMORY_STORE")
    key, change = {"Idempotency-Key": "k"}, {"insert": {"insert_text": "x"}}
    ok(edit(api.with_headers(key), **change))
    ok(edit(api.mint(principal="app").with_headers(key), **change))
    assert ok(api.with_headers(key).patch(ENTRIES, scope="ann", path="/memories/b.md", **change))["version"] == 2
    rig.clock.skip(24 * 3600 - 60)
    assert ok(edit(api.with_headers(key), **change))["version"] == 2
    rig.clock.skip(120)
    assert ok(edit(api.with_headers(key), **change))["contents"] == "a\nx\nx\nx"


@pytest.mark.on_engines("sqlite", "ministack")
def test_eight_writers_inserting_into_one_entry_lose_nothing(server, store_name):
    entries, api = f"{STORES}/{store_name}/entries", Api.at(server.url)
    ok(api.post(entries, scope="ann", path=PATH))

    def write(writer):
        for number in range(25):
            ok(api.patch(entries, scope="ann", path=PATH, insert={"insert_text": f"writer {writer} line {number:02}"}))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    entry = ok(api.get(f"{entries}:get", scope="ann", path=PATH))
    assert sorted(entry["contents"].split("\n")) == [f"writer {w} line {n:02}" for w in range(8) for n in range(25)]
    assert entry["version"] == 201
