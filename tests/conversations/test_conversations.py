import pytest

from tests.support.api import STORE, STORE_NAME, UC, ok, refused
from tests.support.histories import CONVERSATIONS, Chat, said
from tests.support.seeding import bound

WHERE = {"memory_store": {"name": STORE_NAME}, "scope": {"kind": "user", "value": "ann"}}


def listed(api, scope="ann", **query):
    return ok(api.get(f"{UC}/conversations", memory_store=STORE_NAME, scope=scope, **query))


def ids(page):
    return [conversation["id"] for conversation in page["data"]]


def every_call(api, chat, item):
    """Reads first, and the delete last."""
    return [
        api.get(chat.url),
        api.get(chat.items_url),
        api.get(f"{chat.items_url}/{item}"),
        api.post(chat.url, metadata={}),
        api.post(chat.items_url, items=said("more")),
        api.delete(f"{chat.items_url}/{item}"),
        api.delete(chat.url),
    ]


def statuses(responses):
    return [response.status_code for response in responses]


@pytest.mark.on_engines("sqlite", "moto")
def test_the_references_example_creates_a_conversation(api, rig):
    created = ok(api.post(f"{UC}/conversations", **WHERE, metadata={"source": "chat"}, creation_reason="ignored"))
    assert set(created) == {"id", "object", "created_at", "metadata"}
    assert (created["object"], created["metadata"]) == ("conversation", {"source": "chat"})
    assert 0 <= rig.clock() / 1000 - created["created_at"] < 600
    assert ok(api.get(f"{UC}/conversations/{created['id']}")) == created


def test_the_body_is_optional_and_its_fields_may_be_null(api):
    assert ok(bound(api, "ann").request("POST", CONVERSATIONS))["metadata"] == {}
    assert Chat(api, items=None, metadata=None).page()["data"] == []


def test_there_is_no_default_store_or_scope(api):
    assert "X-Memory-Store" in refused(api.post(CONVERSATIONS), param="memory_store")["message"]
    assert "X-Memory-Scope" in refused(api.post(CONVERSATIONS, memory_store={"name": STORE_NAME}))["message"]


def test_an_update_replaces_the_metadata_and_needs_some(api):
    chat = Chat(api, metadata={"a": "1"})
    refused(api.post(chat.url), param="metadata")
    ok(api.post(chat.url, metadata={"b": "2"}))
    assert ok(api.get(chat.url))["metadata"] == {"b": "2"}


def test_metadata_may_reach_its_limits(api):
    metadata = {f"{number:é<64}": "😀" * 512 for number in range(10, 26)}
    assert ok(api.get(Chat(api, metadata=metadata).url))["metadata"] == metadata


@pytest.mark.parametrize(
    "metadata", [{str(number): "" for number in range(17)}, {"k" * 65: ""}, {"k": "v" * 513}, {"k": 1}, ["k"]]
)
def test_metadata_past_a_limit_is_refused_and_nothing_is_stored(api, rig, metadata):
    chat, before = Chat(api), rig.all_rows()
    for response in (bound(api, "bob").post(CONVERSATIONS, metadata=metadata), api.post(chat.url, metadata=metadata)):
        assert refused(response)["param"].startswith("metadata")
    assert rig.all_rows() == before


def test_a_create_with_too_many_items_or_a_bad_one_stores_nothing(api, rig):
    before = rig.all_rows()
    refused(api.post(CONVERSATIONS, **WHERE, items=said(*"x" * 21)), param="items")
    refused(api.post(CONVERSATIONS, **WHERE, items=[*said("fine"), {"role": "user"}]), param="items[1].content")
    assert rig.all_rows() == before
    assert len(Chat(api, items=said(*"x" * 20)).texts()) == 20


def test_a_deleted_conversation_is_missing_for_every_call(api):
    chat = Chat(api)
    [item] = chat.say("hello")
    refused(api.delete(chat.url, itemid=item), param="itemid")
    ok(api.delete(chat.url))
    assert statuses(every_call(api, chat, item)) == [404] * 7
    assert listed(api)["data"] == []


@pytest.mark.parametrize("conversation_id", ["conv_missing", "é", "x" * 3000, "a%23b"])
def test_an_unknown_id_is_not_found(api, conversation_id):
    assert "not found" in refused(api.get(f"{CONVERSATIONS}/{conversation_id}"), 404)["message"]


def test_an_external_id_names_one_conversation_in_its_scope(api):
    first = Chat(api, external_id="thread/7", items=said("hello"), metadata={"a": "1"})
    again = Chat(api, external_id="thread/7", items=said("ignored"), metadata={"b": "2"})
    assert (again.created, again.texts()) == (first.created, ["hello"])
    assert Chat(api, external_id="thread/17").id != first.id
    assert Chat(api, "bob", external_id="thread/7").id != first.id
    ok(api.delete(first.url))
    assert Chat(api, external_id="thread/7").texts() == []


def test_a_scopes_conversations_are_listed_in_pages_both_ways(api, rig):
    made = []
    for _ in range(5):
        made.append(Chat(api).id)
        rig.clock.skip(1)
    Chat(api, "ann_")
    assert ids(listed(api)) == made[::-1]
    first = listed(api, order="asc", limit=3)
    assert (ids(first), first["first_id"], first["last_id"], first["has_more"]) == (made[:3], made[0], made[2], True)
    ok(api.delete(f"{CONVERSATIONS}/{made[2]}"))
    rest = listed(api, order="asc", limit=2, after=made[2])
    assert (ids(rest), rest["has_more"]) == (made[3:], False)
    assert ids(listed(api, after=made[2])) == made[1::-1]
    assert listed(api, "nobody") == {"object": "list", "data": [], "first_id": None, "last_id": None, "has_more": False}


def test_the_listing_shows_the_scopes_kind_the_external_id_and_the_last_write(api, rig):
    created = ok(api.post(CONVERSATIONS, **WHERE, external_id="thread"))
    rig.clock.skip(5)
    ok(api.post(f"{CONVERSATIONS}/{created['id']}/items", items=said("hello")))
    [shown] = listed(api)["data"]
    assert shown.items() >= (created | {"scope": WHERE["scope"], "external_id": "thread"}).items()
    assert shown["update_time"] > shown["create_time"]


def test_another_scopes_or_stores_conversation_is_not_found_under_a_binding(api):
    api.create_store("main.default.other")
    chat = Chat(api, "ann_lee")
    [item] = chat.say("hello")
    strangers = [
        bound(api, "ann-lee"),
        bound(api, "ann_lee", "main.default.other"),
        api.mint(memory_store=STORE_NAME, scope="ann-lee"),
        api.mint(memory_store="main.default.other"),
    ]
    for stranger in strangers:
        assert statuses(every_call(stranger, chat, item)) == [404] * 7
    refused(strangers[2].post(CONVERSATIONS, **WHERE), 403)
    refused(strangers[2].get(CONVERSATIONS, scope="ann_lee"), 403)
    assert statuses(every_call(api.mint(memory_store=STORE_NAME, scope="ann_lee"), chat, item)) == [200] * 7


@pytest.mark.parametrize(
    ("privilege", "expected"),
    [("READ_MEMORY_STORE", [200] * 3 + [403] * 4), ("WRITE_MEMORY_STORE", [403] * 3 + [200] * 4)],
)
def test_reads_need_read_and_writes_need_write(api, privilege, expected):
    chat = Chat(api)
    api.grant("app", privilege)
    assert statuses(every_call(api.mint(principal="app"), chat, *chat.say("hello"))) == expected


def test_a_caller_without_read_learns_no_metadata(api):
    chat = Chat(api, external_id="thread", metadata={"secret": "plum"})
    [item] = chat.say("hello")
    api.grant("app", "WRITE_MEMORY_STORE")
    writer = api.mint(principal="app")
    hidden = chat.created | {"metadata": {}}
    assert ok(writer.delete(f"{chat.items_url}/{item}")) == Chat(writer, external_id="thread").created == hidden


def test_a_recreated_store_or_scope_has_none_of_the_old_conversations(api):
    erased, deleted = Chat(api, "ann"), Chat(api, "bob")
    ok(api.delete(f"{STORE}/scopes", scope="ann"))
    Chat(api, "ann")
    assert statuses(every_call(api, erased, "msg_1")) == [404] * 7
    ok(api.delete(STORE))
    refused(api.get(deleted.url), 404, "conversation_id")
    api.create_store()
    Chat(api, "bob")
    assert statuses(every_call(api, deleted, "msg_1")) == [404] * 7
