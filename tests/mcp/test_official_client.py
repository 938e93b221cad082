"""The official client, against a real server."""

import json
from urllib.parse import quote

import anyio
import pytest
from mcp import MCPError

from tests.mcp.support import TOOLS
from tests.support.api import STORES, Api, ok
from tests.support.mcp import connect

pytestmark = pytest.mark.anyio


@pytest.fixture
def admin(server):
    api = Api.at(server.url)
    with api.http:
        yield api


async def data(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.on_engines("sqlite", "ministack")
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_client_lists_and_calls_every_tool(server, store_name, admin, mode, version):
    ann, path = admin.mint(memory_store=store_name, scope="ann"), "/memories/food.md"
    async with connect(f"{server.url}/mcp", ann.headers, mode) as client:
        assert client.protocol_version == version
        assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS

        saved = await data(client, "save_memory", path=path, contents="Likes 寿司.\r\n", description="Food")
        assert saved == {"path": path, "version": 1}
        await data(client, "update_memory", path=path, insert={"insert_text": "Avoids nuts."})
        await data(client, "update_memory", path=path, str_replace={"old_str": "nuts", "new_str": "peanuts"})
        memory = await data(client, "get_memory", path=path)
        assert (memory["contents"], memory["version"]) == ("Likes 寿司.\r\nAvoids peanuts.", 3)

        [found] = (await data(client, "search_memory", query="Can she eat a peanut?"))["results"]
        assert (found["path"], found["contents"]) == (path, memory["contents"])
        await data(client, "update_memory", path=path, replace_all={"contents": ""}, description="Nothing yet")
        assert (await data(client, "get_memory", path=path))["contents"] == ""
        [listed] = (await data(client, "list_memories"))["memories"]
        assert (listed["path"], listed["description"], "contents" in listed) == (path, "Nothing yet", False)

        assert await data(client, "delete_memory", path=path) == {"path": path, "deleted": True}
        assert await data(client, "list_memories") == {"memories": []}


async def test_client_recalls_and_searches_conversations(server, store_name, admin):
    ann, said = admin.mint(memory_store=store_name, scope="ann"), "2024-05-01T23:30:00Z"
    items = [{"role": "user", "content": "I want a refund."}, {"role": "assistant", "content": "The refund is sent."}]
    chat = ok(ann.post("/v1/conversations", items=items, event_time=said))["id"]
    async with connect(f"{server.url}/mcp", ann.headers) as client:
        await data(client, "save_memory", path="/memories/a", contents="Swedish", pinned=True, metadata='{"a": 1}')
        assert (await data(client, "get_memory", path="/memories/a"))["metadata"] == {"a": 1}
        context = (await data(client, "recall", query="My refund?", time_zone="Asia/Tokyo"))["context"]
        assert "Swedish" in context and "2024-05-02 user: I want a refund." in context
        assert await data(client, "recall", query="My refund?", max_tokens=0) == {"context": ""}
        assert "Swedish" not in (await data(client, "recall", query="refund", filter='{"role": "user"}'))["context"]
        [found] = (await data(client, "search_conversations", query="refund", filter='{"role": "user"}'))["results"]
        assert (found["conversation_id"], found["event_time"], found["excerpt"]) == (chat, said, "I want a refund.")


async def test_unknown_tool_is_answered_with_the_known_ones(server, admin):
    async with connect(f"{server.url}/mcp", admin.headers) as client:
        with pytest.raises(MCPError, match="save_memory"):
            await client.call_tool("remember", {})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_users_who_call_at_once_each_stay_in_their_scope(server, store_name, admin, mode):
    scopes = ["ann", "Ann", "zoë & co/1", "ann%2F"]

    async def work(scope):
        headers = admin.headers | {"X-Memory-Store": store_name, "X-Memory-Scope": quote(scope, safe="")}
        async with connect(f"{server.url}/mcp", headers, mode) as client:
            for number in range(5):
                await data(client, "save_memory", path=f"/memories/{number}", contents=scope)

    async with anyio.create_task_group() as group:
        for scope in scopes:
            group.start_soon(work, scope)

    for scope in scopes:
        entries = ok(admin.get(f"{STORES}/{store_name}/entries", scope=scope, view="full"))["entries"]
        assert [entry["contents"] for entry in entries] == [scope] * 5


async def test_bound_token_reaches_no_other_user_through_any_argument(server, store_name, admin):
    entries, secret = f"{STORES}/{store_name}/entries", "/memories/secret.md"
    for path in (secret, "/memories/zebra.md"):
        ok(admin.post(entries, scope="bob", path=path, contents="classified walrus", description="classified"))
    bob = admin.mint(memory_store=store_name, scope="bob")
    ok(bob.post("/v1/conversations", items=[{"role": "user", "content": "classified walrus"}]))
    before = ok(admin.get(entries, scope="bob", view="full"))
    bobs_page = ok(admin.get(entries, scope="bob", page_size=1))["next_page_token"]
    ok(admin.post(entries, scope="ann", path="/memories/own.md", contents="harmless walrus"))

    edit = {"replace_all": {"contents": "overwritten"}}
    usual = {
        "recall": {"query": "walrus"},
        "search_memory": {"query": "walrus"},
        "search_conversations": {"query": "walrus"},
        "list_memories": {},
        "get_memory": {"path": secret},
        "save_memory": {"path": "/memories/planted.md", "contents": "planted"},
        "update_memory": {"path": secret, **edit},
        "delete_memory": {"path": secret},
    }
    values = [
        *("bob", "*", "", bobs_page, "scope:bob walrus", {"scope": "bob", "path": secret}),
        *(secret, "/memories/../bob/secret.md", "/memories/bob/secret.md", f"bob#{secret}", "/memories/#bob#secret.md"),
    ]
    undeclared = ["scope", "memory_store", "full_name", "memory_entry", "caller", "X-Memory-Scope"]
    async with connect(
        f"{server.url}/mcp?scope=bob", admin.mint(memory_store=store_name, scope="ann").headers
    ) as client:
        for tool in (await client.list_tools()).tools:
            for name in [*tool.input_schema["properties"], *undeclared]:
                for value in values:
                    result = await client.call_tool(tool.name, usual[tool.name] | {name: value}, meta={"scope": "bob"})
                    assert "classified" not in result.model_dump_json()
                    assert "zebra" not in result.content[0].text
                    assert result.is_error or name not in undeclared
        assert [found["path"] for found in (await data(client, "search_memory", query="walrus"))["results"]] == [
            "/memories/own.md"
        ]
    assert ok(admin.get(entries, scope="bob", view="full")) == before
