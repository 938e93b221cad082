"""An id that the server made holds its item's number, and must behave like any other."""

from tests.recall.support import CONVERSATIONS, append, start, user
from tests.support.api import ok, refused


def text_of(api, chat, item):
    return ok(api.get(f"{CONVERSATIONS}/{chat}/items/{item}"))["content"][0]["text"]


def test_made_id_is_taken_until_its_item_is_deleted(api):
    items = f"{CONVERSATIONS}/{(chat := start(api))}/items"
    first, second = append(api, chat, user("one"), user("two"))
    assert refused(api.post(items, items=[user("again") | {"id": first}]))["code"] == "item_already_in_conversation"
    ok(api.delete(f"{items}/{first}"))
    refused(api.get(f"{items}/{first}"), 404)
    assert ok(api.get(items, order="asc", after=first))["first_id"] == second
    append(api, chat, user("again") | {"id": first})
    assert text_of(api, chat, first) == "again"
    assert ok(api.get(items, order="asc", after=first))["data"] == []


def test_made_id_of_another_conversation_names_nothing_until_it_is_brought(api):
    [foreign], chat = append(api, start(api), user("elsewhere")), start(api, "here")
    items = f"{CONVERSATIONS}/{chat}/items"
    refused(api.get(f"{items}/{foreign}"), 404)
    refused(api.delete(f"{items}/{foreign}"), 404)
    append(api, chat, user("brought") | {"id": foreign})
    assert text_of(api, chat, foreign) == "brought"
    refused(api.post(items, items=[user("twice") | {"id": foreign}]))
