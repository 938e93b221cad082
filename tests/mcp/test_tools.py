"""What a model is told: the schemas, the results and the errors."""

import json

import pytest

from memhold.api.mcp.tools import LIST_PAGE, SEARCH_CHARACTERS
from tests.mcp.support import READING_TOOLS
from tests.support.api import STORE_NAME
from tests.support.mcp import call, failure, send

PATH = "/memories/food.md"


@pytest.fixture
def ann(api):
    api.save(PATH, "tea, then tea")
    return api.mint(memory_store=STORE_NAME, scope="ann")


def test_schemas_are_plain_and_describe_every_argument(ann):
    tools = {tool["name"]: tool for tool in send(ann, "tools/list").json()["result"]["tools"]}
    assert {name: tool["inputSchema"].get("required", []) for name, tool in tools.items()} == {
        "recall": ["query"],
        "search_memory": ["query"],
        "search_conversations": ["query"],
        "list_memories": [],
        "get_memory": ["path"],
        "save_memory": ["path", "contents"],
        "update_memory": ["path"],
        "delete_memory": ["path"],
    }
    for tool in tools.values():
        assert "$ref" not in json.dumps(tool) and "anyOf" not in json.dumps(tool)
        assert all(
            argument["description"] and argument["type"] for argument in tool["inputSchema"]["properties"].values()
        )
    assert [name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]] == READING_TOOLS


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("save_memory", {"path": PATH, "contents": "x"}, ["already exists", "update_memory"]),
        ("save_memory", {"path": PATH, "contents": "x", "overwrite": True}, ["overwrite is not a known field"]),
        ("save_memory", {"path": "food.md", "contents": "x"}, ["path must start with /memories/"]),
        ("save_memory", {"path": "/memories/a", "content": "x"}, ["content is not", "path, contents, description"]),
        ("get_memory", {"path": "/memories/drink.md"}, ["not found", "list_memories"]),
        ("update_memory", {"path": PATH}, ["arguments must hold one of str_replace"]),
        ("update_memory", {"path": PATH, "old_str": "a", "new_str": "b"}, ["old_str is not", "str_replace"]),
        ("update_memory", {"path": PATH, "str_replace": {"old_str": "tea", "new_str": ""}}, ["several", "get_memory"]),
        ("update_memory", {"path": PATH, "insert": {"insert_line": 9, "insert_text": "x"}}, ["Leave it out"]),
        ("update_memory", {"path": PATH, "description": "x", "expected_version": 7}, ["at version 1", "get_memory"]),
        (
            "update_memory",
            {"path": PATH, "insert": {"insert_text": "x"}, "replace_all": {"contents": "y"}},
            ["at most one of"],
        ),
        ("search_memory", {"query": "tea", "top_k": "many"}, ["top_k must"]),
        ("list_memories", {"filter": "tags = a"}, ["filter must be a JSON object"]),
        ("search_memory", {"query": "tea", "filter": '{"tags": "a"}'}, ["metadata.KEY"]),
        ("update_memory", {"path": PATH, "metadata": "[1]"}, ["metadata must be a JSON object"]),
        ("update_memory", {"path": PATH, "metadata": '{"a": {}}'}, ["metadata must hold only"]),
        ("update_memory", {"path": PATH, "event_time": "yesterday"}, ["event_time must"]),
        ("recall", {"query": "tea", "time_zone": "Mars"}, ["time_zone must", "Europe/Paris"]),
        ("recall", {"query": "tea", "max_tokens": 10**5}, ["max_tokens must"]),
        ("list_memories", {"page_token": "2"}, ["start again without it"]),
        *(("delete_memory", {"path": root}, ["path must"]) for root in ("/memories", "/memories/", "/memories/.", "")),
    ],
)
def test_mistake_changes_nothing_and_says_what_to_do(api, ann, tool, arguments, told):
    before = api.read(PATH)
    text = failure(ann, tool, **arguments)
    assert all(phrase in text for phrase in told), text
    assert api.read(PATH) == before


def test_null_stands_for_an_argument_left_out(api, ann):
    call(ann, "update_memory", path=PATH, insert={"insert_line": None, "insert_text": "x"}, replace_all=None)
    assert api.read(PATH)["contents"] == "tea, then tea\nx"


def test_text_that_looks_like_json_stays_text(ann):
    for number, contents in enumerate(["null", '{"a": 1}', "[1]", "7"]):
        call(ann, "save_memory", path=f"/memories/{number}", contents=contents)
        assert call(ann, "get_memory", path=f"/memories/{number}")["contents"] == contents


@pytest.mark.parametrize("written", [json.dumps, dict])
def test_attributes_are_saved_kept_read_back_and_filtered_on(ann, written):
    path, tags = "/memories/trip.md", {"tags": ["travel"]}
    attributes = {"metadata": tags, "event_time": "2024-05-01T00:00:00Z", "pinned": True}
    call(ann, "save_memory", path=path, contents="Tea in Oslo", **attributes | {"metadata": written(tags)})
    call(ann, "update_memory", path=path, insert={"insert_text": "Bergen"}, **dict.fromkeys(attributes))
    travel = written({"metadata.tags": "travel"})
    (listed,) = call(ann, "list_memories", filter=travel)["memories"]
    (found,) = call(ann, "search_memory", query="tea", filter=travel)["results"]
    for memory in (listed, found, call(ann, "get_memory", path=path)):
        assert {name: memory[name] for name in attributes} == attributes
    call(ann, "update_memory", path=path, pinned=False)
    call(ann, "update_memory", path=path, metadata=written({}))
    assert not {"pinned", "metadata"} & set(call(ann, "get_memory", path=path))


def test_update_keeps_the_expiry(api, ann):
    api.save("/memories/trip.md", "Oslo", expire_time="2099-01-01T00:00:00Z")
    call(ann, "update_memory", path="/memories/trip.md", replace_all={"contents": "Bergen"})
    assert api.read("/memories/trip.md")["expire_time"] == "2099-01-01T00:00:00Z"


def test_unbound_connection_is_told_what_its_configuration_lacks(api):
    assert "X-Memory-Store" in failure(api, "list_memories")
    assert "X-Memory-Scope" in failure(api.with_headers({"X-Memory-Store": STORE_NAME}), "list_memories")


def test_read_only_token_reads_and_cannot_write(api, ann):
    reader = api.mint(memory_store=STORE_NAME, scope="ann", read_only=True)
    assert "PERMISSION_DENIED" in failure(reader, "delete_memory", path=PATH)
    assert "PERMISSION_DENIED" in failure(reader, "save_memory", path="/memories/new", contents="x")
    assert call(reader, "get_memory", path=PATH)["contents"] == "tea, then tea"


def test_list_pages_through_a_prefix(api, ann):
    paths = [api.save(f"/memories/notes/{number:03}")["path"] for number in range(LIST_PAGE + 1)]
    first = call(ann, "list_memories", path_prefix="/memories/notes/")
    second = call(ann, "list_memories", path_prefix="/memories/notes/", page_token=first["next_page_token"])
    assert [memory["path"] for memory in first["memories"] + second["memories"]] == paths
    assert "next_page_token" not in second


def test_search_leaves_out_only_the_text_that_would_flood_the_context(api, ann):
    api.save("/memories/tea.md", "tea " * SEARCH_CHARACTERS)
    results = {found["path"]: found for found in call(ann, "search_memory", query="tea")["results"]}
    assert results["/memories/tea.md"]["contents_omitted"] and "contents" not in results["/memories/tea.md"]
    assert results[PATH]["contents"] == "tea, then tea"
