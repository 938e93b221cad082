"""What the stock SDKs really send: whole runs at once, and the same request again when its reply is lost."""

import httpx2
import openai
import pytest

from tests.support.api import STORE, STORE_NAME, STORES, ok, refused
from tests.support.histories import CONVERSATIONS, MEMORY, Chat, add, contents, said, texts_of
from tests.support.seeding import bound

NUMBERS = [str(number) for number in range(500)]


def attempt(chat, number, *texts):
    return ok(chat.api.with_headers({"x-stainless-retry-count": str(number)}).post(chat.items_url, items=said(*texts)))


def test_openai_sdk_stores_an_append_once_when_its_reply_is_lost(api):
    chat, replies = Chat(api), []

    def lose_first_reply(request):
        sent = api.http.request(request.method, request.url.path, content=request.read(), headers=dict(request.headers))
        replies.append(sent.json())
        if len(replies) == 1:
            chat.say("meanwhile")
            raise httpx2.ReadError("the connection was reset")
        return httpx2.Response(sent.status_code, json=sent.json())

    http = httpx2.Client(transport=httpx2.MockTransport(lose_first_reply))
    token = api.headers["Authorization"].split()[1]
    with openai.OpenAI(base_url="http://testserver/v1", api_key=token, http_client=http) as client:
        for _ in range(2):
            client.conversations.items.create(chat.id, items=said("yes"))
    assert replies[0] == replies[1] != replies[2]
    assert chat.texts() == ["yes", "meanwhile", "yes"]


def test_retry_is_stored_if_its_first_attempt_was_not(api, rig):
    chat = Chat(api)
    attempt(chat, 1, "yes")
    attempt(chat, 1, "yes")
    attempt(chat, 0, "no")
    attempt(chat, 0, "go on")
    rig.clock.skip(30)
    attempt(chat, 1, "no")
    assert chat.texts() == ["yes", "yes", "no", "go on", "no"]


def test_retry_is_recognised_among_other_writers_and_after_a_long_wait(api, rig):
    chat = Chat(api)
    first, _ = attempt(chat, 0, "a"), attempt(chat, 0, "b")
    assert attempt(chat, 1, "a") == attempt(chat, 2, "a") == first
    rig.clock.skip(600)
    attempt(chat, 1, "b")
    assert chat.texts() == ["a", "b"]


def test_create_honours_its_idempotency_key(api):
    keyed = bound(api, "ann").with_headers({"Idempotency-Key": "once"})
    created = [ok(keyed.post(CONVERSATIONS, items=said("hi"), metadata={"a": "b"})) for _ in range(2)]
    assert created[0] == created[1]
    assert len(ok(keyed.get(CONVERSATIONS))["data"]) == 1
    refused(keyed.post(CONVERSATIONS, items=said("other")), 400, "Idempotency-Key")


@pytest.mark.on_engines("sqlite", "ministack")
@pytest.mark.parametrize("worker_runs", [True, False])
def test_500_items_read_and_change_like_any_others(api, rig, worker_runs):
    chat, texts = Chat(api, items=said("first")), [*NUMBERS[:-1], "large " * 5000]
    ids = chat.say(*texts)
    if worker_runs:
        rig.drain()
    assert chat.texts(limit=70) == chat.texts("desc", limit=70)[::-1] == ["first", *texts]
    assert texts_of([ok(api.get(f"{chat.items_url}/{ids[250]}"))]) == ["250"]
    refused(api.post(chat.items_url, items=[{"id": ids[499], "role": "user", "content": "again"}]), 400)
    ok(api.delete(f"{chat.items_url}/{ids[499]}"))
    chat.say(*NUMBERS[:100])
    chat.say("last")
    rig.settle()
    assert chat.texts() == ["first", *texts[:-1], *NUMBERS[:100], "last"]
    assert rig.rows_holding("large large") == []


def test_long_batch_with_one_bad_item_stores_nothing(api):
    chat = Chat(api, items=[{"id": "taken", "role": "user", "content": "first"}])
    refused(api.post(chat.items_url, items=[*said(*NUMBERS[:-1]), {"id": "taken", "role": "user", "content": "x"}]))
    refused(api.post(chat.items_url, items=said(*NUMBERS, "one more")), 400, "items")
    assert chat.texts() == ["first"]


def test_null_metadata_clears_it(api):
    chat = Chat(api, metadata={"a": "b"})
    assert ok(api.post(chat.url, metadata=None))["metadata"] == ok(api.get(chat.url))["metadata"] == {}


def test_conversations_list_in_the_order_they_were_made(api, rig, monkeypatch):
    now = rig.clock()
    monkeypatch.setattr(type(rig.clock), "__call__", lambda clock: now)
    made = [Chat(api).id for _ in range(30)]
    assert [each["id"] for each in ok(bound(api, "ann").get(CONVERSATIONS, order="asc", limit=100))["data"]] == made


def test_ttl_changed_under_a_fast_clock_holds_for_what_is_written_once_it_is_right(api, rig):
    rig.clock.skip(86_400)
    for seconds in (60, 3600):
        ok(api.patch(STORE, memory_store={"conversation_ttl_seconds": seconds}))
    rig.clock.skip(-86_400)
    chat, ann = Chat(api, items=said("hi")), bound(api, "ann")
    add(ann, "7")
    rig.drain()
    assert (chat.texts(), contents(ann)) == (["hi"], ["hello"])
    rig.clock.skip(3601)
    refused(api.get(chat.url), 404)


def test_only_an_allowed_add_creates_the_default_store_of_block_memory(api):
    stranger = api.mint(principal="stranger")
    assert stranger.get(MEMORY).status_code == 403
    assert stranger.post(MEMORY, conversationId="7", role="user", content="hi").status_code == 403
    assert ok(api.get(MEMORY))["memories"] == []
    assert ok(api.delete(MEMORY, conversationId="7"))["deletedCount"] == 0
    refused(api.get(f"{STORES}/main.default.block_memory"), 404)
    add(api, "7")
    assert contents(api) == ["hello"]


def test_append_after_a_delete_is_no_repeat(api):
    made = ok(api.post("/v1/conversations", memory_store={"name": STORE_NAME}, scope={"value": "ann"}))
    items, hi = f"/v1/conversations/{made['id']}/items", [{"role": "user", "content": "hi"}]
    first = ok(api.with_headers({"x-stainless-retry-count": "0"}).post(items, items=hi))["first_id"]
    ok(api.delete(f"{items}/{first}"))
    second = ok(api.with_headers({"x-stainless-retry-count": "1"}).post(items, items=hi))["first_id"]
    assert [item["id"] for item in ok(api.get(items))["data"]] == [second] != [first]
