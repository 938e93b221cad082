"""Each function's policies, against the calls that it really makes."""

import time

import pytest

from memhold.storage import backend
from memhold.tenancy.keys import grants_partition, principal_key, token_key
from memhold.wire.urls import IMPORT
from tests.support import mcp
from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, TOKENS, ok
from tests.support.deployment import sample
from tests.support.seeding import bound, everything, seed
from tests.support.template import Template

TRANSACTION_ACTIONS = {"Put": "PutItem", "Delete": "DeleteItem", "ConditionCheck": "ConditionCheckItem"}
# Lambda's poller uses this one, not the function's code.
USED_BY_LAMBDA = {"FollowStream"}


def needs(operation, request):
    """Yield the (action, table, partition) that IAM checks for one call."""
    match operation:
        case "Query":
            yield operation, request["TableName"], request["ExpressionAttributeValues"][":pk"]["S"]
        case "BatchGetItem":
            for table, wanted in request["RequestItems"].items():
                yield from ((operation, table, key["pk"]["S"]) for key in wanted["Keys"])
        case "BatchWriteItem":
            for table, writes in request["RequestItems"].items():
                yield from ((operation, table, _partition(*write.values())) for write in writes)
        case "TransactWriteItems":
            for [(kind, write)] in (item.items() for item in request["TransactItems"]):
                yield TRANSACTION_ACTIONS[kind], write["TableName"], _partition(write)
        case _:
            raise AssertionError(f"say here what {operation} needs")


def _partition(write):
    return (write.get("Item") or write["Key"])["pk"]["S"]


def use_every_feature(stack, skip_a_day):
    def settle():
        for _ in range(2):
            stack.drain()
            skip_a_day()
            assert stack.invoke("sweeper", sample("sweeper"))["failed"] == 0

    admin = stack.api
    admin.grant("app", "READ_MEMORY_STORE", "WRITE_MEMORY_STORE")
    ok(admin.get(STORES, catalog_name="main", schema_name="default"))
    app = admin.mint(principal="app")
    ann = bound(app, "ann")
    conversation = seed(app, "ann", "tea", entries=3)
    imported = {"scope": "ann", "path": "/memories/brief", "contents": "x", "update_time": "2026-01-01T00:00:00Z"}
    ok(admin.post(IMPORT.format(full_name=STORE_NAME) + "/entries", entries=[imported]))
    # As if its TTL took it before it was indexed, which the indexer confirms with a condition check.
    [key] = [{"pk": row["pk"], "sk": row["sk"]} for row in stack.rows() if row["sk"]["S"] == "brief"]
    stack.dynamodb.delete_item(TableName=stack.table, Key=key)
    stack.drain()
    everything(app, "ann", "tea", conversation)
    assert mcp.call(ann, "search_memory", query="tea")["results"]
    mcp.call(ann, "save_memory", path="/memories/mcp", contents="large " * 10_000)
    mcp.call(ann, "update_memory", path="/memories/mcp", description="changed")
    mcp.call(ann, "delete_memory", path="/memories/mcp")
    ok(ann.post(f"{ENTRIES}:rename", path="/memories/tea/0", new_path="/memories/moved"))
    ok(ann.post(f"{ENTRIES}:restore", path="/memories/moved", version=1))
    ok(ann.delete(ENTRIES, path="/memories/moved"))
    ok(ann.delete(f"/v1/conversations/{conversation}/items/tea"))
    ok(ann.delete(f"/v1/conversations/{conversation}"))
    ok(ann.delete("/api/memory", workflowId="tea", conversationId="tea"))
    # The first use makes block memory's default store.
    ok(admin.post("/api/memory", conversationId="chat", role="user", content="hello"))
    retention = {"history_days": 1, "conversation_ttl_seconds": 9}
    ok(admin.patch(STORE, update_mask=",".join(retention), memory_store=retention))
    settle()
    # With the stream stopped, the sweeper does the purges alone.
    ok(admin.delete(TOKENS, principal="app"))
    ok(admin.delete(STORE))
    stack.take_records()
    assert stack.invoke("sweeper", sample("sweeper"))["started"]
    settle()


def test_policies_allow_every_call_and_none_is_idle(stack, functions, tables, monkeypatch):
    real_time, skipped_days = time.time_ns, []
    clock = type("Clock", (), {"time_ns": lambda: real_time() + len(skipped_days) * 86_400 * 10**9})
    monkeypatch.setattr(backend, "time", clock)
    use_every_feature(stack, lambda: skipped_days.append(1))

    template = stack.template
    arns = {tables["MEMHOLD_TABLE"]: "Table.Arn", tables["MEMHOLD_INDEX_TABLE"]: "IndexTable.Arn"}
    used, actions = {name: set() for name in template.functions}, set()
    for function, operation, request in functions.calls:
        for action, table, partition in needs(operation, request):
            policies = template.allowing(function, f"dynamodb:{action}", arns[table], partition)
            assert policies, f"{function} may not {action} on {arns[table]} at {partition}"
            used[function] |= policies
            actions |= {(policy, f"dynamodb:{action}") for policy in policies}

    for function, policies in used.items():
        for policy, statement in template.statements(function):
            if statement["Effect"] == "Allow" and policy not in USED_BY_LAMBDA:
                assert policy in policies, f"{function} never uses {policy}"
                assert {(policy, action) for action in statement["Action"]} <= actions


@pytest.mark.parametrize("function", ["entries", "conversations", "items", "block_memory", "mcp"])
def test_data_functions_can_read_but_not_write_tokens_and_grants(function):
    template = Template()
    for partition in (token_key("id").partition, principal_key("app").partition, grants_partition("catalog")):
        assert template.allowing(function, "dynamodb:BatchGetItem", "Table.Arn", partition)
        for action in ("PutItem", "DeleteItem", "BatchWriteItem"):
            assert not template.allowing(function, f"dynamodb:{action}", "Table.Arn", partition)


@pytest.mark.parametrize(
    ("embedder", "setting", "callers"),
    [("none", "", set()), ("bedrock", "bedrock", {"entries", "mcp", "indexer", "sweeper"})],
)
def test_bedrock_is_allowed_only_where_and_when_it_is_used(embedder, setting, callers):
    template = Template(Embedder=embedder)
    model = "arn:AWS::Partition:bedrock:AWS::Region::foundation-model/amazon.titan-embed-text-v2:0"
    assert {name for name in template.functions if template.allowing(name, "bedrock:InvokeModel", model)} == callers
    assert template.functions["entries"]["Environment"]["Variables"]["MEMHOLD_EMBEDDER"] == setting
