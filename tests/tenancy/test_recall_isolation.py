"""`recall` and the search in conversations show a caller its own scope, and the entries of shared scopes."""

import json

import pytest

from tests.recall.support import CONVERSATIONS, NATIVE, recall, recalled, said, start
from tests.support.api import ENTRIES, STORE, STORE_NAME, ok, refused
from tests.support.seeding import bound

OTHER_STORE = "main.default.other"
# The last three would reach ann's data if a key joined its parts carelessly.
SCOPES = ["ann", "bob", "org", "ann#1", "ann~m", "an"]
QUERY = "where is the tea"


@pytest.fixture(params=["pending", "indexed"])
def chats(request, rig, api):
    """Every scope has said the same in every way, and signed it. Return each scope's conversation."""
    api.create_store(OTHER_STORE)
    ok(bound(api, "ann", OTHER_STORE).post("/api/memory", conversationId="c", role="user", content="tea elsewhere"))
    conversations = {}
    for scope in SCOPES:
        api.save("/memories/note", f"tea note of <{scope}>", scope)
        api.save("/memories/pin", f"pin of <{scope}>", scope, pinned=True)
        ok(bound(api, scope).post("/api/memory", conversationId="c", role="user", content=f"tea block of <{scope}>"))
        conversations[scope] = start(api, f"tea chat of <{scope}>", scope=scope)
    api.grant("app", "READ_MEMORY_STORE", "WRITE_MEMORY_STORE")
    if request.param == "indexed":
        rig.drain()
    return conversations


def entries_of(scope):
    return {f"tea note of <{scope}>", f"pin of <{scope}>"}


def messages_of(scope):
    return {f"tea block of <{scope}>", f"tea chat of <{scope}>"}


def share(api, *scopes):
    ok(api.patch(STORE, memory_store={"shared_scopes": scopes}))


def token_of(api, scope):
    return api.mint(principal="app", memory_store=STORE_NAME, scope=scope)


def test_each_caller_gets_its_own_text_and_nobody_elses(api, chats):
    for scope in SCOPES:
        for caller in (api, token_of(api, scope), bound(api, scope)):
            reply = recall(caller, QUERY, scope=scope)
            assert {source["text"] for source in reply["sources"]} == entries_of(scope) | messages_of(scope)
            assert [other for other in SCOPES if f"<{other}>" in json.dumps(reply)] == [scope]
            assert set(said(caller, QUERY, scope=scope)) == messages_of(scope)


@pytest.mark.parametrize("shared", [[], ["org"]])
def test_conversation_of_another_scope_is_as_one_that_does_not_exist(api, chats, shared):
    share(api, *shared)
    calls = [("recall", {}), ("recall", {"history_tokens": 1000}), ("conversations:search", {})]
    for caller in (api, token_of(api, "ann")):
        for call, fields in calls:
            errors = []
            for conversation in (chats["org"], "conv_" + "0" * 48):
                reply = caller.post(
                    f"{NATIVE}/{call}", scope="ann", query=QUERY, conversation_id=conversation, **fields
                )
                errors.append(json.dumps(refused(reply, 404)).replace(conversation, ""))
            assert errors[0] == errors[1]


def test_shared_scope_adds_its_entries_and_never_its_conversations(api, chats):
    share(api, "org")
    for caller in (api, token_of(api, "ann"), api.mint(principal="app", scope="ann", read_only=True)):
        found = {(source["scope"], source["text"]) for source in recall(caller, QUERY)["sources"]}
        own = {("ann", text) for text in entries_of("ann") | messages_of("ann")}
        assert found == own | {("org", text) for text in entries_of("org")}
    assert set(recalled(token_of(api, "new"), QUERY, scope="new")) == entries_of("org")
    assert sorted(recalled(api, QUERY, scope="org")) == sorted(entries_of("org") | messages_of("org"))


def test_sharing_gives_no_other_access(api, chats):
    share(api, "org")
    ann, note = token_of(api, "ann"), {"scope": "org", "path": "/memories/note"}
    for reply in (
        ann.post(f"{NATIVE}/recall", scope="org", query=QUERY),
        ann.post(f"{NATIVE}/conversations:search", scope="org", query=QUERY),
        ann.post(f"{ENTRIES}:search", scope="org", query=QUERY),
        ann.get(ENTRIES, scope="org"),
        ann.get(f"{ENTRIES}:get", **note),
        ann.get(f"{ENTRIES}:history", **note),
        ann.get(f"{ENTRIES}:trash", scope="org"),
        ann.post(ENTRIES, scope="org", path="/memories/new"),
        ann.delete(ENTRIES, **note),
        ann.get(CONVERSATIONS, memory_store=STORE_NAME, scope="org"),
        ann.patch(STORE, memory_store={"shared_scopes": ["bob"]}),
        api.mint(principal="stranger", scope="ann").post(f"{NATIVE}/recall", scope="ann", query=QUERY),
    ):
        refused(reply, 403)
    refused(ann.get(f"{CONVERSATIONS}/{chats['org']}/items"), 404)
    assert set(said(ann, QUERY)) == messages_of("ann")
    assert "<org>" not in ann.post(f"{ENTRIES}:search", query=QUERY).text


def test_sharing_holds_in_its_own_store_only(api, chats):
    share(api, "org")
    reply = ok(api.post(f"/api/memhold/v1/stores/{OTHER_STORE}/recall", scope="ann", query=QUERY))
    assert [source["text"] for source in reply["sources"]] == ["tea elsewhere"]


@pytest.mark.parametrize("end", ["unshare", "delete", "erase"])
def test_shared_text_is_gone_as_soon_as_it_is_withdrawn(api, chats, end):
    share(api, "org")
    ann = token_of(api, "ann")
    assert entries_of("org") < set(recalled(ann, QUERY))
    if end == "unshare":
        share(api)
    elif end == "erase":
        ok(api.delete(f"{STORE}/scopes", scope="org"))
    else:
        for path in api.paths("org"):
            ok(api.delete(ENTRIES, scope="org", path=path))
    assert set(recalled(ann, QUERY)) == entries_of("ann") | messages_of("ann")
