"""Finding what was said, before and after the index has covered it."""

import pytest

from memhold.storage.keys import markers_partition
from tests.recall.support import CONVERSATIONS, NATIVE, append, assistant, recalled, said, search, start, user
from tests.support.api import STORE, STORE_NAME, ok, refused

every_engine = pytest.mark.on_engines("sqlite", "moto", "ministack")


@pytest.fixture(params=["pending", "indexed"])
def catch_up(request, rig):
    return rig.drain if request.param == "indexed" else lambda: None


@every_engine
def test_appends_and_deletes_show_at_once(api, catch_up):
    chat = start(api, "I asked for a refund", event_time="2026-07-01T09:00:00Z")
    [reply] = append(api, chat, assistant("Your refund is on its way"))
    catch_up()
    assert said(api, "refunds") == ["I asked for a refund", "Your refund is on its way"]
    [found] = search(api, "asked")
    assert (found["conversation_id"], found["role"], found["event_time"]) == (chat, "user", "2026-07-01T09:00:00Z")
    assert ok(api.get(f"{CONVERSATIONS}/{chat}/items/{found['item_id']}"))["role"] == "user"
    ok(api.delete(f"{CONVERSATIONS}/{chat}/items/{reply}"))
    assert said(api, "refund") == ["I asked for a refund"]
    ok(api.delete(f"{CONVERSATIONS}/{chat}"))
    assert said(api, "refund") == []


def test_only_what_people_and_the_assistant_said_is_searched(api, catch_up):
    output = {"type": "function_call_output", "call_id": "c", "output": "walrus " * 5000}
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "walrus"}]}
    append(api, start(api), {"role": "system", "content": "walrus"}, output, thought, user("a walrus!"))
    catch_up()
    assert said(api, "walrus") == ["a walrus!"]


def test_block_memory_is_found_and_names_its_record(api, rig, catch_up):
    ann = api.with_headers({"X-Memory-Store": STORE_NAME, "X-Memory-Scope": "ann"})
    record = {"workflowId": "w/1", "conversationId": "c 7", "blockId": "b"}
    ok(ann.post("/api/memory", **record, role="user", content="my qzxjword is lost"))
    catch_up()
    [found] = search(api, "qzxjword")
    assert (found["workflow_id"], found["conversation_id"], found["block_id"]) == tuple(record.values())
    ok(ann.delete("/api/memory", **record))
    assert said(api, "qzxjword") == []
    rig.settle()
    assert rig.rows_holding("qzxjword") == []


@pytest.mark.parametrize("filler", ["Nothing of note happened today. ", "今天没有什么特别的事情发生。"])
@pytest.mark.parametrize("repeats", [40, 4000])
def test_long_message_is_found_by_a_passage_and_returns_it(api, catch_up, filler, repeats):
    text = filler * repeats + "The spare key is under the café's geranium. " + filler * repeats
    start(api, text)
    catch_up()
    [excerpt] = said(api, "where is the spare key of the cafe?")
    assert "The spare key is under the café's geranium." in excerpt
    assert excerpt in text
    assert len(excerpt) <= 500


def test_batch_of_500_is_found_before_and_after_it_is_unpacked(api, rig):
    append(api, start(api), *(user(f"parcel p{number}x") for number in range(500)))
    assert said(api, "p499x", top_k=1) == ["parcel p499x"]
    rig.drain()
    assert said(api, "p250x", top_k=1) == ["parcel p250x"]


def test_filters_and_a_conversation_id_apply_before_top_k(api, catch_up):
    loud = start(api, *["tea tea tea"] * 20)
    quiet = start(api, "some tea, among other things", metadata={"channel": "email"}, event_time="2025-01-01T00:00:00Z")
    append(api, loud, assistant("There is tea in the pot on the stove"))
    catch_up()
    for narrowing in (
        {"conversation_id": quiet},
        {"filter": {"metadata.channel": "email"}},
        {"filter": {"event_time": {"$lt": "2026-01-01T00:00:00Z"}}},
    ):
        assert said(api, "tea", top_k=1, **narrowing) == ["some tea, among other things"]
    assert said(api, "tea", top_k=1, filter={"role": "assistant"}) == ["There is tea in the pot on the stove"]
    for metadata in ({}, {"channel": "email"}, {"channel": "chat"}):
        ok(api.post(f"{CONVERSATIONS}/{quiet}", metadata=metadata))
        assert len(said(api, "tea", filter={"metadata.channel": "email"})) == (metadata == {"channel": "email"})
    catch_up()
    assert len(said(api, "tea", top_k=50, filter={"metadata.channel": {"$exists": False}})) == 21


def test_conversation_of_another_scope_is_not_found(api):
    start(api, "tea")
    bobs = start(api, "tea", scope="bob")
    refused(api.post(f"{NATIVE}/conversations:search", scope="ann", query="tea", conversation_id=bobs), 404)
    refused(api.post(f"{NATIVE}/recall", scope="ann", conversation_id=bobs, history_tokens=100), 404)


def test_expired_conversation_takes_no_place_among_the_results(api, rig):
    ok(api.patch(STORE, memory_store={"conversation_ttl_seconds": 100}))
    start(api, *["tea tea"] * 20)
    rig.drain()
    rig.clock.skip(60)
    start(api, "some tea, among other things")
    rig.clock.skip(60)
    assert said(api, "tea", top_k=1) == ["some tea, among other things"]


@pytest.mark.parametrize("how", ["item", "conversation", "expiry", "erase", "store", "setting"])
def test_removed_text_leaves_the_index(api, rig, how):
    ok(api.patch(STORE, memory_store={"conversation_ttl_seconds": 3600 if how == "expiry" else None}))
    chat = start(api, "hello", metadata={"topic": "vvkqword"})
    [item] = append(api, chat, user("qzxjword"))
    rig.drain()
    assert len(rig.rows_holding("qzxjword")) == 2
    removals = {
        "item": lambda: api.delete(f"{CONVERSATIONS}/{chat}/items/{item}"),
        "conversation": lambda: api.delete(f"{CONVERSATIONS}/{chat}"),
        "expiry": lambda: api.get(STORE),
        "erase": lambda: api.delete(f"{STORE}/scopes", scope="ann"),
        "store": lambda: api.delete(STORE),
        "setting": lambda: api.patch(STORE, memory_store={"search_conversations": False}),
    }
    ok(removals[how]())
    rig.settle()
    rig.settle()
    assert len(rig.rows_holding("qzxjword")) == (how == "setting")
    assert len(rig.rows_holding("vvkqword")) == {"item": 2, "setting": 1}.get(how, 0)


def test_turning_the_setting_on_finds_what_was_said_while_it_was_off(api, rig):
    chat = start(api, "green tea")
    rig.drain()
    ok(api.patch(STORE, memory_store={"search_conversations": False}))
    append(api, chat, user("black tea"))
    space = rig.services.conversation_rows.find(chat).space.for_messages
    assert not list(rig.backend.table.rows(markers_partition(space)))
    assert said(api, "tea") == recalled(api, "tea") == []
    ok(api.patch(STORE, memory_store={"search_conversations": True}))
    rig.drain()
    assert said(api, "tea") == ["black tea", "green tea"]


def test_listing_by_activity_has_counts_and_previews(api):
    old = start(api, "first", event_time="2026-01-01T00:00:00Z")
    middle = start(api, "second", event_time="2026-02-01T00:00:00Z")
    call = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    *_, gone = append(api, old, assistant("x" * 20_000), call, user("oops"), event_time="2026-03-01T00:00:00Z")
    ok(api.delete(f"{CONVERSATIONS}/{old}/items/{gone}"))
    listing = {"memory_store": STORE_NAME, "scope": "ann", "order_by": "activity", "limit": 1}
    [first] = ok(api.get(CONVERSATIONS, **listing))["data"]
    assert (first["id"], first["item_count"], first["preview"]) == (old, 3, "x" * 200)
    assert first["last_activity_time"] == "2026-03-01T00:00:00Z"
    page = ok(api.get(CONVERSATIONS, **listing, after=old))
    assert ([(each["id"], each["preview"]) for each in page["data"]], page["has_more"]) == ([(middle, "second")], False)
    times = ok(api.get(f"{CONVERSATIONS}/{old}/items", order="asc", with_times=True))["event_times"]
    assert times == ["2026-01-01T00:00:00Z", "2026-03-01T00:00:00Z", "2026-03-01T00:00:00Z"]
