import unicodedata

import pytest

from tests.support.api import ENTRIES, STORE_NAME, ok, refused

PATH = "/memories/a.md"
LARGE = "é" * 100_000


@pytest.mark.on_engines("sqlite", "moto", "ministack")
@pytest.mark.parametrize("contents", ["likes tea", LARGE], ids=["small", "large"])
def test_entry_is_created_read_updated_and_deleted(api, contents):
    created = ok(api.post(f"{ENTRIES}?scope=ann", path=PATH, contents=contents, description="drink"))
    assert created == api.read(PATH)
    assert created | {"create_time": "", "update_time": ""} == {
        "path": PATH,
        "contents": contents,
        "description": "drink",
        "scope": "ann",
        "memory_store_name": STORE_NAME,
        "has_contents": True,
        "create_time": "",
        "update_time": "",
        "version": 1,
        "metadata": {},
        "pinned": False,
        "event_time": created["create_time"],
    }
    updated = ok(api.patch(ENTRIES, scope="ann", path=PATH, insert={"insert_text": "and jam"}))
    assert (updated["contents"], updated["description"], updated["version"]) == (f"{contents}\nand jam", "drink", 2)
    assert updated == api.read(PATH)
    assert ok(api.delete(ENTRIES, scope="ann", path=PATH)) == {}
    assert "not found" in refused(api.get(f"{ENTRIES}:get", scope="ann", path=PATH), 404)["message"]
    refused(api.delete(ENTRIES, scope="ann", path=PATH), 404)


@pytest.mark.on_engines("sqlite", "moto")
def test_entry_key_is_store_scope_path(rig):
    store_id = rig.api.create_store()["memory_store_id"]
    rig.api.save("/memories/diet/tea.md", "sencha", scope="user-42")
    [(partition, sort)] = rig.rows_holding("sencha")
    store, scope, _generation = partition.split("#")
    assert (store, scope, sort) == (store_id, "user-42", "diet/tea.md")


def test_duplicate_create_keeps_the_first(api):
    api.save(PATH, "first")
    error = refused(api.post(ENTRIES, scope="ann", path=PATH, contents="second"), 409)
    assert error["error_code"] == "ALREADY_EXISTS"
    assert "already exists" in error["message"]
    assert api.read(PATH)["contents"] == "first"


def test_overwrite_creates_or_replaces(api):
    url = f"{ENTRIES}?scope=ann&overwrite=true"
    first = ok(api.post(url, path=PATH, contents="one", description="d"))
    second = ok(api.post(url, path=PATH, contents="two"))
    assert (first["version"], second["version"], second["description"]) == (1, 2, "")
    assert second["create_time"] == first["create_time"]
    assert api.read(PATH)["contents"] == "two"


def test_create_takes_the_wrapped_form_and_databricks_own_fields(api):
    ok(api.post(ENTRIES, scope="ann", memory_entry={"path": PATH, "contents": "x", "creation_reason": "asked"}))
    assert api.read(PATH)["contents"] == "x"
    refused(api.post(ENTRIES, scope="ann", memory_entry={"path": "/memories/b", "scope": "bob"}), param="scope")


def test_text_under_the_newer_apis_name_is_refused_not_dropped(api):
    entry = {"path": PATH, "content": "likes tea"}
    refused(api.post(ENTRIES, scope="ann", **entry), param="content")
    refused(api.post(ENTRIES, scope="ann", memory_entry=entry), param="content")
    refused(api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=[entry]), param="entries[0].content")
    assert api.paths() == []


def test_entry_may_be_empty(api):
    entry = ok(api.post(ENTRIES, scope="ann", path=PATH))
    assert (entry["contents"], entry["description"], entry["has_contents"]) == ("", "", False)


@pytest.mark.parametrize("contents", ["\x00\x01\r\n\t\ufeff \u2028", "e\u0301 😀", "\x01" * 262_144], ids=range(3))
def test_contents_come_back_unchanged(api, contents):
    api.save(PATH, contents)
    assert api.read(PATH)["contents"] == contents


def test_path_is_normalised_and_may_hold_spaces(api):
    composed = "/memories/mes notes/café.md"
    assert api.save(unicodedata.normalize("NFD", composed))["path"] == composed
    assert api.read(composed)["path"] == composed
    assert api.paths(path_prefix=unicodedata.normalize("NFD", "/memories/mes notes/café")) == [composed]


@pytest.mark.on_engines("sqlite", "ministack")
def test_longest_path_and_scope_work(api):
    path, scope = "/memories/" + "é" * 507, "ü" * 128
    api.save(path, LARGE, scope=scope)
    ok(api.patch(ENTRIES, scope=scope, path=path, description="d" * 2048))
    assert api.paths(scope, path_prefix=path) == [path]


BAD_PATHS = [
    "",
    "a.md",
    "/memories",
    "/memories/",
    "/memories//",
    "/memories/.",
    "/memories/a/..",
    "/memories/../a",
    "/memories/a/",
]
BAD_PATHS += [
    "/memories/a//b",
    "/Memories/a",
    "/memories/a\n",
    "/memories/\x00",
    "/memories/\x85",
    "/memories/" + "a" * 1015,
]


@pytest.mark.parametrize("path", BAD_PATHS, ids=range(len(BAD_PATHS)))
def test_bad_path_is_refused_on_create_and_delete(api, path):
    api.save(PATH)
    refused(api.post(ENTRIES, scope="ann", path=path), param="path")
    refused(api.delete(ENTRIES, scope="ann", path=path), param="path")
    assert api.paths() == [PATH]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("scope", ""),
        ("scope", "a" * 257),
        ("scope", "a\tb"),
        ("scope", 7),
        ("contents", "é" * 131_073),
        ("contents", {"text": "x"}),
        ("description", "d" * 2049),
        ("expire_time", "tomorrow"),
        ("expire_time", 1_900_000_000),
        ("expire_time", "2031-01-01T00:00:00"),
        ("expire_time", "9999-12-31T23:59:59-10:00"),
        ("overwrite", "perhaps"),
    ],
    ids=range(12),
)
def test_bad_field_is_named_and_nothing_is_stored(rig, api, field, value):
    before = rig.all_rows()
    error = refused(api.post(ENTRIES, **{"scope": "ann", "path": PATH, field: value}), param=field)
    assert error["message"].startswith(f"{field} must")
    assert rig.all_rows() == before


def test_scope_comes_in_the_query_or_the_body_on_every_call(api):
    api.save(PATH, "x")
    ok(api.patch(f"{ENTRIES}?scope=ann", path=PATH, description="d"))
    ok(api.patch(f"{ENTRIES}?scope=ann", scope="ann", path=PATH, description="e"))
    refused(api.patch(f"{ENTRIES}?scope=bob", scope="ann", path=PATH, description="f"), param="scope")
    refused(api.get(f"{ENTRIES}?scope=ann&scope=bob"), param="scope")
    assert ok(api.request("GET", f"{ENTRIES}:get", json={"scope": "ann", "path": PATH}))["description"] == "e"
    assert "X-Memory-Scope" in refused(api.get(ENTRIES), param="scope")["message"]
    ok(api.request("DELETE", ENTRIES, json={"scope": "ann", "path": PATH}))


@pytest.mark.parametrize(
    ("one", "other"),
    [("ann_lee", "ann-lee"), ("7", "17"), ("Ann", "ann"), ("a", "a#b"), ("a%", "ab"), ("é", "e\u0301"), ("a", "a ")],
)
def test_similar_scopes_stay_apart(api, one, other):
    api.save(PATH, "one's", scope=one)
    assert api.paths(other) == []
    api.save(PATH, "other's", scope=other)
    ok(api.delete(ENTRIES, scope=one, path=PATH))
    assert api.read(PATH, other)["contents"] == "other's"


def test_expected_version_guards_update_and_delete(api):
    api.save(PATH, "x")
    ok(api.patch(ENTRIES, scope="ann", path=PATH, description="d", expected_version=1))
    assert (
        refused(api.patch(ENTRIES, scope="ann", path=PATH, description="e", expected_version=1), 409)["error_code"]
        == "ABORTED"
    )
    assert refused(api.delete(ENTRIES, scope="ann", path=PATH, expected_version=1), 409)["error_code"] == "ABORTED"
    refused(api.delete(ENTRIES, scope="ann", path=PATH, expected_verison=1), param="expected_verison")
    assert api.read(PATH)["description"] == "d"
    ok(api.delete(ENTRIES, scope="ann", path=PATH, expected_version=2))


@pytest.mark.on_engines("sqlite", "ministack")
def test_batch_creates_all_or_none(api):
    entries = [{"path": f"/memories/{number:02}", "contents": "x" * 60_000} for number in range(40)]
    api.save("/memories/39")
    refused(api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=entries), 409)
    assert api.paths() == ["/memories/39"]
    created = ok(api.post(f"{ENTRIES}:batchCreate", scope="bob", entries=entries))["entries"]
    assert [entry["path"] for entry in created] == api.paths("bob") == [entry["path"] for entry in entries]
    assert all("contents" not in entry and entry["has_contents"] for entry in created)


def test_bad_batch_names_the_entry(api):
    def batch(*paths):
        return api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=[{"path": path} for path in paths])

    refused(batch(PATH, "b"), param="entries[1].path")
    refused(batch(PATH, PATH), param="entries[1].path")
    refused(batch(), param="entries")
    refused(batch(*(f"/memories/{number}" for number in range(41))), param="entries")
    assert api.paths() == []
