import pytest

from tests.support.api import STORE, STORE_NAME, STORES, TOKENS, ok, refused
from tests.support.histories import MEMORY, add, contents, failed, pairs, records
from tests.support.seeding import bound

DEFAULT_STORE = "main.default.block_memory"


@pytest.mark.on_engines("sqlite", "moto")
def test_an_add_creates_a_record_and_the_next_extends_it(api):
    record = {"key": "user-123:default", "conversationId": "user-123", "blockId": "default", "blockName": "unknown"}
    data = []
    for role in ("system", "user", "assistant"):
        data.append({"role": role, "content": f"from the {role}"})
        reply = ok(api.post(MEMORY, conversationId="user-123", **data[-1], ignored=1))
        assert reply == {"success": True, "memories": [record | {"data": data, "messageCount": len(data)}]}
    assert ok(api.get(MEMORY)) == reply | {"message": "Found 1 memory"}


def test_conversation_id_wins_over_the_older_id(api):
    ok(api.post(MEMORY, id="old", role="user", content="one"))
    add(api, "new", "two", id="old")
    assert contents(api, id="old") == ["one"]
    assert contents(api, id="old", conversationId="new") == ["two"]
    ok(api.delete(MEMORY, id="old", conversationId="new"))
    assert pairs(api) == [("old", "default")]


def test_each_block_has_a_history_of_its_own(api):
    add(api, "c", "one", blockId="a")
    assert add(api, "c", "two", blockId="b")["key"] == "c:b"
    assert contents(api, blockId="a") == ["one"]


def test_the_latest_name_names_all_of_a_blocks_records_in_its_workflow(api):
    api = bound(api, "ann")
    add(api, "c1", blockId="b", workflowId="other")
    add(api, "c1", blockId="b")
    add(api, "c2", blockId="b", blockName="Draft")
    assert add(api, "c3", blockId="b", blockName="Final")["blockName"] == "Final"
    assert add(api, "c4", blockId="b")["blockName"] == "Final"
    assert [record["blockName"] for record in records(api, blockName="Final")] == ["Final"] * 4
    assert records(api, blockName="Draft") == records(api, blockName="unknown") == []
    assert records(api, workflowId="other")[0]["blockName"] == "unknown"


def test_an_add_shows_the_newest_twenty_messages_or_a_megabyte(api):
    for number in range(23):
        record = add(api, "many", str(number))
    assert ([each["content"] for each in record["data"]], record["messageCount"]) == (list(map(str, range(3, 23))), 23)
    for number in range(5):
        record = add(api, "large", str(number) * 256 * 1024)
    assert [each["content"][0] for each in record["data"]] == ["2", "3", "4"]
    # Each of these takes six bytes in JSON.
    assert add(api, "large", "\x01" * 256 * 1024)["data"] == [{"role": "user", "content": "\x01" * 256 * 1024}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"role": ...}, "role is required"),
        ({"role": "robot"}, "role must be 'user', 'assistant' or 'system'"),
        ({"content": ...}, "content is required"),
        ({"content": ""}, "content must have at least 1 character"),
        ({"content": ["text"]}, "content must be a valid string"),
        ({"content": "é" * 131_073}, "content must be at most 262,144 bytes"),
        ({"conversationId": ...}, "conversationId is required"),
        ({"conversationId": ""}, "conversationId must be 1 to 256 bytes"),
        ({"blockId": "a\x1fb"}, "blockId must be 1 to 256 bytes"),
        ({"blockName": "n" * 257}, "blockName must be 1 to 256 bytes"),
        ({"workflowId": ""}, "workflowId must be 1 to 256 bytes"),
    ],
)
def test_a_bad_add_fails_with_its_cause_and_changes_nothing(api, rig, change, cause):
    add(api, "c")
    before, fields = rig.all_rows(), {"conversationId": "c", "role": "user", "content": "hello"} | change
    assert cause in failed(api.post(MEMORY, **{name: value for name, value in fields.items() if value is not ...}))
    assert rig.all_rows() == before


@pytest.mark.parametrize("field", ["scope", "workflow_id"])
def test_an_add_that_names_its_user_in_the_wrong_field_does_not_land_among_everybodys(api, rig, field):
    before = rig.all_rows()
    response = api.post("/api/memory", conversationId="c", role="user", content="private", **{field: "ann"})
    assert (response.status_code, response.json()["error"].split()[0]) == (400, field)
    assert rig.all_rows() == before


def test_a_repeated_idempotency_key_adds_once_and_answers_alike(api):
    keyed = api.with_headers({"Idempotency-Key": "k"})
    add(api, "c", "one")
    first = add(keyed, "c", "two")
    add(api, "c", "three")
    assert add(keyed, "c", "two") == first
    assert "Idempotency-Key" in failed(keyed.post(MEMORY, conversationId="c", role="user", content="other"))
    add(keyed, "d", "two")
    assert contents(api) == ["one", "two", "three", "two"]


def test_a_repeat_after_a_delete_brings_nothing_back(api):
    keyed = api.with_headers({"Idempotency-Key": "k"})
    add(api, "c", "one")
    add(keyed, "c", "two")
    ok(api.delete(MEMORY, conversationId="c"))
    assert add(keyed, "c", "two")["data"] == [{"role": "user", "content": "two"}]
    assert records(api) == []


def test_unbound_calls_use_the_default_store_with_the_workflow_as_scope(api):
    failed(api.using("not-a-token").get(MEMORY), 401)
    refused(api.get(f"{STORES}/{DEFAULT_STORE}"), 404)
    add(api, "c", workflowId="billing")
    assert ok(api.get(f"{STORES}/{DEFAULT_STORE}"))["owner"] == "admin"
    assert ok(api.get(f"{STORES}/{DEFAULT_STORE}/scopes"))["scopes"] == [{"scope": "billing"}]
    failed(api.mint(principal="stranger").get(MEMORY, workflowId="billing"), 403)


def test_nobody_but_admin_can_come_to_own_the_default_store(api):
    api.grant("team", "CREATE_MEMORY_STORE", on="schema/main.default")
    team = api.mint(principal="team")
    refused(team.post(STORES, catalog_name="main", schema_name="default", name="Block_Memory"), 403)
    assert api.create_store(DEFAULT_STORE, conversation_ttl_seconds=60)["owner"] == "admin"
    add(api, "c")
    failed(team.get(MEMORY), 403)


def test_a_revoked_token_makes_no_store_and_a_bound_store_is_never_made(api):
    revoked = api.mint(principal="app")
    ok(api.delete(TOKENS, principal="app"))
    failed(revoked.get(MEMORY), 401)
    assert "not found" in failed(bound(api, "ann", "main.default.missing").get(MEMORY), 404)
    refused(api.get(f"{STORES}/{DEFAULT_STORE}"), 404)


def test_a_bound_scope_holds_its_own_workflows(api):
    ann, bob = (api.mint(memory_store=STORE_NAME, scope=scope) for scope in ("ann", "bob"))
    for workflow in ("w", "w x", "w!", "bob"):
        add(ann, "c1", workflowId=workflow)
        add(ann, "c2", workflowId=workflow)
    assert records(bob, workflowId="w") == records(bob, workflowId="ann") == []
    assert ok(bob.delete(MEMORY, workflowId="w", conversationId="c1"))["deletedCount"] == 0
    assert [each["workflowId"] for each in ok(ann.get(f"{MEMORY}/workflows"))["workflows"]] == ["bob", "w", "w x", "w!"]
    assert "X-Memory-Scope" in failed(api.get(f"{MEMORY}/workflows"))
    ok(api.delete(f"{STORE}/scopes", scope="ann"))
    assert records(ann, workflowId="w") == []


def test_a_caller_without_read_gets_back_only_what_it_sent(api):
    add(bound(api, "ann"), "c", "a secret", blockName="A secret name")
    api.grant("app", "WRITE_MEMORY_STORE")
    writer = bound(api.mint(principal="app"), "ann")
    keyed = writer.with_headers({"Idempotency-Key": "k"})
    for record in (add(keyed, "c", "mine"), add(keyed, "c", "mine")):
        assert (record["data"], record.get("blockName")) == ([{"role": "user", "content": "mine"}], None)
    failed(writer.get(MEMORY), 403)
    failed(writer.get(f"{MEMORY}/workflows"), 403)


def test_a_read_only_token_cannot_add_or_delete(api):
    add(api, "c")
    reader = api.mint(read_only=True)
    failed(reader.post(MEMORY, conversationId="c", role="user", content="no"), 403)
    failed(reader.delete(MEMORY, conversationId="c"), 403)
    assert contents(reader) == ["hello"]
