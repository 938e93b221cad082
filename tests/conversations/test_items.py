import json
import re

import pytest

from tests.support.api import ok, refused
from tests.support.histories import Chat, said, texts_of

LAMBDA_REPLY_BYTES = 6 * 1024 * 1024


@pytest.fixture
def chat(api):
    return Chat(api)


def numbered(count):
    return [str(number) for number in range(count)]


def test_string_content_becomes_one_part_of_the_roles_kind(chat):
    user, assistant = chat.append({"role": "user", "content": "hi"}, {"role": "assistant", "content": "", "type": None})
    message = {"type": "message", "status": "completed"}
    assert user == message | {"id": user["id"], "role": "user", "content": [{"type": "input_text", "text": "hi"}]}
    parts = [{"type": "output_text", "text": "", "annotations": []}]
    assert assistant == message | {"id": assistant["id"], "role": "assistant", "content": parts}


def test_a_given_status_is_kept_and_a_null_one_is_filled_in(chat):
    items = chat.append(*({"role": "user", "content": "hi", "status": status} for status in ("incomplete", None)))
    assert [item["status"] for item in items] == ["incomplete", "completed"]


def test_missing_and_placeholder_ids_get_the_types_prefix(chat):
    fake = {"type": "function_call", "id": "__fake_id__"}
    items = chat.append(fake, fake, {"type": "reasoning", "id": None}, {"type": "new"}, *said("hi"))
    assert [re.fullmatch("([a-z]+)_[0-9a-f]{48}", item["id"])[1] for item in items] == ["fc", "fc", "rs", "item", "msg"]
    assert len({item["id"] for item in items}) == 5


def test_text_comes_back_unchanged(chat):
    text = 'é e\u0301 季度 😀 \x00\r\n\x0c\u2028 "quoted" \\ </script>'
    chat.say(text)
    assert chat.texts() == [text]


@pytest.mark.parametrize(
    ("item", "field"),
    [
        ("hello", "items[1]"),
        ({}, "items[1].role"),
        ({"role": "usr", "content": "hi"}, "items[1].role"),
        ({"role": ["user"], "content": "hi"}, "items[1].role"),
        ({"role": "user"}, "items[1].content"),
        ({"role": "user", "content": ["hi"]}, "items[1].content"),
        ({"type": 7}, "items[1].type"),
        ({"type": ""}, "items[1].type"),
        ({"type": "x", "id": ""}, "items[1].id"),
        ({"type": "x", "id": "a/b"}, "items[1].id"),
        ({"type": "x", "id": "a\n"}, "items[1].id"),
        ({"type": "x", "id": "a" * 257}, "items[1].id"),
        ({"type": "x", "id": {}}, "items[1].id"),
    ],
)
def test_a_bad_item_is_named_and_its_batch_is_not_stored(api, rig, chat, item, field):
    before = rig.all_rows()
    refused(api.post(chat.items_url, items=[*said("fine"), item]), param=field)
    assert rig.all_rows() == before


@pytest.mark.on_engines("sqlite", "moto")
def test_a_batch_holds_items_of_any_size(api, chat):
    refused(api.post(chat.items_url, items=said(*numbered(501))), param="items")
    refused(api.post(chat.items_url), param="items")
    assert chat.append() == []
    sent = [text * 15_000 for text in numbered(46)]
    ok(api.with_headers({"Idempotency-Key": "k"}).post(chat.items_url, items=said(*sent)))
    assert chat.texts() == sent


def test_an_id_is_in_a_conversation_once_at_a_time(api, chat):
    item = {"id": "Mine-1", "role": "user", "content": "first"}
    chat.append(item)
    other = item | {"id": "other"}
    for batch in ([*said("lost"), item], [other, other]):
        assert refused(api.post(chat.items_url, items=batch), param="items[1].id")["code"] == (
            "item_already_in_conversation"
        )
    Chat(api).append(item)
    chat.say("second")
    ok(api.delete(f"{chat.items_url}/Mine-1"))
    chat.append(item | {"content": "third"})
    assert chat.texts() == ["second", "third"]
    assert texts_of([ok(api.get(f"{chat.items_url}/Mine-1"))]) == ["third"]


def test_the_default_page_is_the_newest_twenty_and_has_more_is_exact(chat):
    assert chat.page() == {"object": "list", "data": [], "first_id": None, "last_id": None, "has_more": False}
    ids = chat.say(*numbered(20))
    assert chat.page()["has_more"] is False
    ids += chat.say("20")
    page = chat.page(limit=0)
    assert (len(page["data"]), page["first_id"], page["last_id"], page["has_more"]) == (20, ids[20], ids[1], True)
    rest = chat.page(after=page["last_id"])
    assert (texts_of(rest["data"]), rest["has_more"]) == (["0"], False)
    assert chat.page(after=ids[0])["data"] == chat.page(after=ids[20], order="asc")["data"] == []


def test_the_limit_is_clamped_and_bad_parameters_are_named(api, chat):
    for _ in range(3):
        chat.say(*numbered(40))
    assert len(chat.page(limit=5000)["data"]) == 100
    refused(api.get(chat.items_url, limit=-1), param="limit")
    refused(api.get(chat.items_url, order="newest"), param="order")
    for after in ("msg_never", "é" * 2000, *Chat(api).say("elsewhere")):
        refused(api.get(chat.items_url, after=after), 404, "after")


@pytest.mark.on_engines("sqlite", "moto")
def test_deleted_items_are_skipped_and_still_work_as_cursors(api, chat):
    ids = chat.say(*numbered(14))
    for item in (ids[0], *ids[3:11], ids[13]):
        assert ok(api.delete(f"{chat.items_url}/{item}")) == chat.created
    assert chat.texts(limit=1) == chat.texts("desc", limit=3)[::-1] == ["1", "2", "11", "12"]
    assert chat.page(limit=4)["has_more"] is chat.page(limit=4, order="asc")["has_more"] is False
    assert texts_of(chat.page(after=ids[5], order="asc")["data"]) == ["11", "12"]
    assert texts_of(chat.page(after=ids[5])["data"]) == ["2", "1"]
    refused(api.get(f"{chat.items_url}/{ids[5]}"), 404)
    refused(api.delete(f"{chat.items_url}/{ids[5]}"), 404)


def test_order_is_commit_order_even_if_the_clock_goes_back(rig, chat):
    for text in numbered(5):
        chat.say(text)
        rig.clock.skip(-10)
    assert chat.texts() == numbered(5)


@pytest.mark.parametrize(
    ("filler", "page_sizes"), [("A" * 2_000_000, [2, 2, 1]), ('"' * 1_390_000, [1] * 5)], ids=["image", "quotes"]
)
def test_a_list_of_large_items_pages_under_lambdas_limit(api, chat, filler, page_sizes):
    sent = [text + filler for text in numbered(5)]
    for text in sent:
        chat.say(text)
    pages, after = [], ""
    while not pages or pages[-1]["has_more"]:
        response = api.get(chat.items_url, order="asc", after=after)
        assert len(json.dumps({"body": response.text})) < LAMBDA_REPLY_BYTES - 10_000
        pages.append(ok(response))
        after = pages[-1]["last_id"]
    assert [len(page["data"]) for page in pages] == page_sizes
    assert [text for page in pages for text in texts_of(page["data"])] == sent


def test_an_item_that_could_not_be_read_back_is_refused(api, chat):
    body = '{"items": [{"type": "numbers", "values": [' + ",".join(["1e15"] * 400_000) + "]}]}"
    refused(api.request("POST", chat.items_url, content=body), param="items")
    assert chat.texts() == []


@pytest.mark.on_engines("sqlite", "moto")
def test_a_repeated_idempotency_key_appends_once_and_answers_alike(api, chat):
    keyed = api.with_headers({"Idempotency-Key": "k1"})
    items = [*said("one"), {"id": "mine", "role": "user", "content": "two"}]
    first = ok(keyed.post(chat.items_url, items=items))
    chat.say("three")
    assert ok(keyed.post(chat.items_url, items=items)) == first
    refused(keyed.post(chat.items_url, items=said("other")), param="Idempotency-Key")
    assert chat.texts() == ["one", "two", "three"]


def test_an_idempotency_key_holds_for_one_principal_one_conversation_and_a_day(api, rig, chat):
    api.grant("app", "WRITE_MEMORY_STORE")
    other, key = Chat(api), {"Idempotency-Key": "k1"}
    for caller, target in [(api, chat), (api, other), (api.mint(principal="app"), chat)]:
        ok(caller.with_headers(key).post(target.items_url, items=said("hi")))
    assert (len(chat.texts()), len(other.texts())) == (2, 1)
    rig.clock.skip(24 * 3600 + 2)
    ok(api.with_headers(key).post(other.items_url, items=said("hi")))
    assert len(other.texts()) == 2
