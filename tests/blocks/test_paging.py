import json

import pytest

from memhold.wire.paging import PageTokens
from tests.support.api import STORE, ok
from tests.support.histories import MEMORY, add, contents, failed, memory_pages, records
from tests.support.seeding import bound

LAMBDA_REPLY_BYTES = 6 * 1024 * 1024
# As large as a message gets in a reply: three fill a page.
HUGE = "\x01" * (256 * 1024 - 2)


def labels(pages):
    return [[message["content"][:2] for record in page["memories"] for message in record["data"]] for page in pages]


@pytest.mark.parametrize(
    ("roles", "last", "expected"),
    [
        ("suaua", 2, "034"),
        ("suaua", 4, "01234"),
        ("suaua", 50, "01234"),
        ("suaua", 0, "0"),
        ("uaua", 2, "23"),
        ("uaua", 0, ""),
        ("uausa", 2, "234"),
        ("uauas", 1, "34"),
        ("ususa", 2, "134"),
    ],
)
def test_last_messages_is_the_first_system_message_and_the_newest_others(api, roles, last, expected):
    for number, letter in enumerate(roles):
        add(api, "c", str(number), role={"s": "system", "u": "user", "a": "assistant"}[letter])
    [record] = records(api, lastMessages=last)
    assert "".join(message["content"] for message in record["data"]) == expected
    assert record["messageCount"] == len(contents(api)) == len(roles)


@pytest.mark.on_engines("sqlite", "ministack")
def test_a_history_of_ten_megabytes_is_appended_to_and_read_back_in_parts(api):
    sent = [f"{number:02}" + "x" * 249_998 for number in range(41)]
    add(api, "a", "before")
    add(api, "c", "after")
    for content in sent:
        add(api, "b", content)
    pages = memory_pages(api)
    assert all(len(json.dumps({"body": json.dumps(page)})) < LAMBDA_REPLY_BYTES for page in pages)
    shapes = [[(record["key"], record.get("partial")) for record in page["memories"]] for page in pages]
    assert shapes == [[("a:default", None)], [("b:default", True)], [("b:default", None), ("c:default", None)]]
    read = [message["content"] for page in pages for record in page["memories"] for message in record["data"]]
    assert read == ["before", *sent, "after"]


@pytest.fixture
def split(api):
    """A record of two pages."""
    for number in range(6):
        add(api, "c", f"{number:02}{HUGE}", role="user" if number else "system")
    return api


def test_a_window_that_spans_pages_does_not_move_when_a_message_is_added(split):
    first = ok(split.get(MEMORY, lastMessages=4))
    add(split, "c", "06")
    rest = ok(split.get(MEMORY, lastMessages=4, pageToken=first["nextPageToken"]))
    assert labels([first, rest]) == [["00", "02", "03"], ["04", "05"]]


def test_a_record_that_was_made_again_is_not_taken_for_the_rest_of_the_old_one(split):
    token = ok(split.get(MEMORY))["nextPageToken"]
    ok(split.delete(MEMORY, conversationId="c"))
    for _ in range(6):
        add(split, "c", "new")
    assert ok(split.get(MEMORY, pageToken=token))["memories"] == []


def test_a_page_token_works_only_for_its_own_listing(split):
    token = ok(split.get(MEMORY))["nextPageToken"]
    for query in ({"workflowId": "other"}, {"blockId": "default"}, {"lastMessages": 1}, {"pageToken": token[:-2]}):
        assert failed(split.get(MEMORY, **{"pageToken": token} | query)).startswith("pageToken")


@pytest.mark.parametrize("cursor", ["c", "d\x1fb", "c\x1f" + "b" * 900, "c\x1fb\x1flog", "c\x1fb\x1flog\x1f-1\x1f2"])
def test_a_well_signed_token_with_a_bad_position_is_refused(api, cursor):
    api = bound(api, "ann")
    add(api, "c")
    listing = PageTokens("blocks", ok(api.get(STORE))["memory_store_id"], "ann", ["default", "c", None, None], None)
    ok(api.get(MEMORY, conversationId="c", pageToken=listing.token("c\x1fb")))
    assert failed(api.get(MEMORY, conversationId="c", pageToken=listing.token(cursor))).startswith("pageToken")


def test_every_kind_of_lookup_pages_through_each_record_once(api):
    for conversation, block in [("c", "a"), ("c", "b"), ("d", "a"), ("d", "b")]:
        for _ in range(2):
            add(api, conversation, conversation + block + HUGE, blockId=block, blockName="N")
    for query, expected in [
        ({"conversationId": "c"}, ["ca", "cb"]),
        ({"blockId": "a"}, ["ca", "da"]),
        ({"blockName": "N"}, ["ca", "da", "cb", "db"]),
        ({"conversationId": "d", "blockName": "N"}, ["da", "db"]),
    ]:
        assert labels(memory_pages(api, **query)) == [[label] * 2 for label in expected]


def test_timestamps_are_shown_on_request(api, rig):
    add(api, "c")
    rig.clock.skip(5)
    add(api, "c")
    [record] = records(api, timestamps=True)
    assert record.pop("eventTimes")[1] == record["updateTime"]
    assert record.pop("updateTime") > record.pop("createTime")
    assert [record] == records(api)


def test_workflows_are_listed_in_pages(api):
    api, names = bound(api, "ann"), [f"w{number:03}" for number in range(101)]
    for name in names:
        add(api, "c", workflowId=name)
    first = ok(api.get(f"{MEMORY}/workflows"))
    rest = ok(api.get(f"{MEMORY}/workflows", pageToken=first["nextPageToken"]))
    assert [each["workflowId"] for each in first["workflows"] + rest["workflows"]] == names
    assert "nextPageToken" not in rest
