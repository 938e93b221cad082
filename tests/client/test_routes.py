"""Every route has a method, and each does the same on both clients."""

import asyncio
import inspect
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from memhold.api.families import endpoints
from memhold.client import AsyncMemoryClient, MemoryClient
from memhold.entries.edits import Insert, ReplaceAll, StrReplace
from memhold.entries.models import NewEntry
from memhold.errors import NotFound, Unauthenticated
from tests.support.api import STORE_NAME as STORE
from tests.support.clients import Network

# A method has its route's name, but for these.
OTHER_NAMES = {"list_all_stores": "list_stores", "get_grants": "list_grants", "get_me": "get_principal"}
# A probe that only databricks-sdk makes, and a protocol with clients of its own.
NOT_FOR_THIS_CLIENT = {"/.well-known/databricks-config", "/mcp"}
A, B = "/memories/a & b?.md", "/memories/销售 100%.md"


class Awaited:
    """The async client, driven as if it were the blocking one."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        async def collect(items):
            return [item async for item in items]

        def method(*args, **kwargs):
            result = getattr(self._client, name)(*args, **kwargs)
            if isinstance(result, AsyncMemoryClient):
                return Awaited(result)
            return asyncio.run(collect(result) if inspect.isasyncgen(result) else result)

        return method


@pytest.fixture(params=["blocking", "async"])
def connect(request, api):
    network = Network(api)
    return network.client if request.param == "blocking" else lambda *token: Awaited(network.async_client(*token))


@pytest.fixture
def client(connect):
    return connect()


@pytest.mark.parametrize("kind", [MemoryClient, AsyncMemoryClient])
def test_every_documented_route_has_a_method(kind):
    routes = [route for route in endpoints() if route.documented and route.path not in NOT_FOR_THIS_CLIENT]
    names = [OTHER_NAMES.get(route.function.__name__, route.function.__name__) for route in routes]
    assert len(names) > 35
    assert [name for name in names if not hasattr(kind, name)] == []


def test_importing_the_client_loads_no_server_library():
    code = "import sys, memhold.client; print(*{'boto3', 'fastapi', 'starlette', 'numpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_stores(client):
    assert client.get_health() == client.request("get", "/health") == {"status": "ok"}
    client.create_store("lab.x.one", description="First", history_days=3, conversation_ttl_seconds=60)
    client.update_store("lab.x.one", conversation_ttl_seconds=None)
    store = client.get_store("lab.x.one")
    assert (store.description, store.history_days, store.conversation_ttl_seconds) == ("First", 3, None)
    assert {store.full_name for store in client.list_stores(page_size=1)} == {"lab.x.one", STORE}
    assert [store.name for store in client.list_stores("lab.x")] == ["one"]
    client.delete_store("lab.x.one")
    with pytest.raises(NotFound):
        client.get_store("lab.x.one")


def test_entries(client):
    ann, later = client.bind(store=STORE, scope="ann+é %41"), datetime(2100, 1, 1, tzinfo=UTC)
    assert ann.create_entry(STORE, A, "tea", description="Drink", expire_time=later).scope == "ann+é %41"
    for edit in (ReplaceAll(contents="milk"), Insert(insert_text="rum"), StrReplace(old_str="milk", new_str="")):
        entry = ann.update_entry(STORE, A, edit)
    assert (entry.contents, entry.expire_time) == ("\nrum", later)
    assert ann.update_entry(STORE, A, expire_time=None, expected_version=4).expire_time is None
    ann.rename_entry(STORE, A, B)
    assert ann.restore_entry(STORE, B, 1).contents == ann.get_entry(STORE, B).contents == "tea"
    assert [found.memory_entry.path for found in ann.search_entries(STORE, "tea")] == [B]
    assert [entry.version for entry in ann.list_versions(STORE, B, page_size=2)][-3:] == [3, 2, 1]
    ann.drop_versions(STORE, B)
    assert len(list(ann.list_versions(STORE, B))) == 1
    assert ann.create_entry(STORE, B, "gin", overwrite=True).contents == "gin"
    ann.delete_entry(STORE, B)
    assert list(ann.list_entries(STORE)) == []


def test_listings_and_scopes(client):
    entries = [NewEntry(path=A, contents="a"), {"path": B, "contents": "b"}]
    for scope in ("ann", "bob"):
        assert [entry.path for entry in client.create_entries(STORE, entries, scope=scope)] == [A, B]
    listed = client.list_entries(STORE, scope="ann", with_contents=True, page_size=1)
    assert [entry.contents for entry in listed] == ["a", "b"]
    assert [entry.path for entry in client.list_entries(STORE, scope="ann", path_prefix="/memories/a &")] == [A]
    assert sorted(client.list_scopes(STORE, page_size=1)) == ["ann", "bob"]
    assert (client.erase_scope(STORE, "ann"), client.erase_scope(STORE, "nobody")) == (True, False)
    assert list(client.list_scopes(STORE)) == ["bob"]


def test_tokens_and_grants(client, connect):
    for principal in ("app", "bot"):
        client.update_grants("memory_store", STORE, principal, add=["READ_MEMORY_STORE", "MANAGE"])
    client.update_grants("memory_store", STORE, "bot", remove=["MANAGE"])
    grants = client.list_grants("memory_store", STORE, page_size=1)
    assert {grant.principal: len(grant.privileges) for grant in grants} == {"app": 2, "bot": 1}
    first = client.create_token(principal="app", store=STORE, scope="ann", read_only=True, lifetime_seconds=60)
    second = client.create_token(principal="app")
    assert (first.memory_store, first.scope, first.read_only) == (STORE, "ann", True)
    assert len(list(client.list_tokens(principal="app", page_size=1))) == 2
    client.revoke_token(first.token_id)
    assert connect(second.token).get_principal() == "app"
    client.revoke_tokens("app")
    for token in (first, second):
        with pytest.raises(Unauthenticated):
            connect(token.token).get_principal()


def test_conversations(client):
    chat = client.create_conversation(STORE, scope="ann", external_id="7", items=[{"role": "user", "content": "0"}])
    assert client.bind(store=STORE, scope="ann").create_conversation(external_id="7").id == chat.id
    other = client.create_conversation(STORE, scope="ann", metadata={"a": "b"})
    assert {found.id for found in client.list_conversations(STORE, scope="ann", page_size=1)} == {chat.id, other.id}
    client.update_conversation(chat.id, {"topic": "tea"})
    assert client.get_conversation(chat.id).metadata == {"topic": "tea"}
    added = client.create_items(chat.id, [{"role": "user", "content": text} for text in "123"])
    assert client.get_item(chat.id, added[0].id) == added[0]
    client.delete_item(chat.id, added[1].id)
    assert [item.content[0]["text"] for item in client.list_items(chat.id, page_size=2)] == ["0", "1", "3"]
    assert client.create_items(other.id, added) == added
    client.delete_conversation(chat.id)
    with pytest.raises(NotFound):
        client.get_conversation(chat.id)


def test_recall_and_the_search_in_conversations(client):
    ann, may = client.bind(store=STORE, scope="ann"), datetime(2024, 5, 1, tzinfo=UTC)
    old = ann.create_conversation(items=[{"role": "user", "content": "I want a refund."}], event_time=may)
    new = ann.create_conversation(items=[{"role": "user", "content": "Any news?"}])
    assert [time for _, time in ann.list_timed_items(old.id)] == [may]
    assert [found.preview for found in ann.list_conversations(order_by="activity")] == ["Any news?", "I want a refund."]
    (found,) = ann.search_conversations("refund", mode="keyword", filter={"event_time": {"$lte": may}})
    assert (found.conversation_id, found.event_time) == (old.id, may)
    assert ann.search_conversations("refund", conversation_id=new.id, mode="keyword") == []
    client.update_store(STORE, shared_scopes=["org"])
    client.create_entry(STORE, A, "Be brief.", scope="org", pinned=True)
    recalled = ann.recall("My refund?", conversation_id=new.id, history_tokens=200)
    assert [source.text for source in recalled.sources] == ["Be brief.", "I want a refund."]
    assert [item["content"][0]["text"] for item in recalled.items] == ["Any news?"]


def test_metadata_and_filters(client):
    ann, may = client.bind(store=STORE, scope="ann"), datetime(2024, 5, 1, tzinfo=UTC)
    ann.create_entry(A, "tea", metadata={"tags": ["a & b"]}, event_time=may)
    ann.create_entry(B, "tea")
    for wanted in ({"metadata.tags": "a & b"}, {"event_time": may}):
        assert [entry.path for entry in ann.list_entries(filter=wanted)] == [A]
        assert [found.memory_entry.path for found in ann.search_entries("tea", filter=wanted)] == [A]
    assert ann.update_entry(A, event_time=None).event_time > may


def test_block_memory(client):
    ann = client.bind(store=STORE, scope="ann")
    for conversation, text in (("7", "a"), ("7", "b"), ("17", "c")):
        record = ann.add_block_memory(conversation, "user", text, workflow_id="flow", block_name="Agent")
    assert (record.key, record.block_name) == ("17:default", "Agent")
    (found,) = ann.get_block_memories(workflow_id="flow", conversation_id="7", last_messages=1)
    assert ([message.content for message in found.data], found.message_count) == (["b"], 2)
    assert list(ann.list_workflows()) == ["flow"]
    assert ann.delete_block_memories(workflow_id="flow", conversation_id="7") == 1
    assert [record.conversation_id for record in ann.get_block_memories(workflow_id="flow")] == ["17"]


def test_a_block_history_of_several_pages_comes_whole(api):
    network = Network(api)
    ann, texts = network.client().bind(store=STORE, scope="ann"), [f"{number}" + '"' * 250_000 for number in range(8)]
    for text in texts:
        ann.add_block_memory("7", "user", text)
    network.requests.clear()
    (record,) = ann.get_block_memories()
    assert [message.content for message in record.data] == texts
    assert len(network.requests) > 1
