"""Recalling, searching conversations, filters, and the default store."""

import os
from datetime import UTC, datetime

import pytest

from tests.support.commands import Command

A, B = "/memories/a.md", "/memories/b.md"
MAY, JUNE = datetime(2024, 5, 1, 23, 30, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)


@pytest.fixture
def start(client, store_name):
    def start(*texts, time=MAY):
        items = [{"role": "user", "content": text} for text in texts]
        return client.create_conversation(store_name, scope="ann", items=items, event_time=time).id

    return start


def test_recall_prints_the_context_within_its_budget(memhold, ann, start):
    assert memhold("recall", "refund", *ann).stdout == ""
    start("I want a refund.")
    memhold("entries", "create", A, "Speaks Swedish.", "--pin", *ann)
    printed = memhold(
        "recall", "my", "refund", "--time-zone", "Asia/Tokyo", "--as-of", "2025-01-01T00:00Z", *ann
    ).stdout
    assert printed.startswith("Recalled on 2025-01-01")
    assert "Speaks Swedish." in printed and "2024-05-02 user: I want a refund." in printed
    assert [source["path"] for source in memhold.json("recall", *ann)["sources"]] == [A]
    assert memhold.json("recall", "refund", "--max-tokens", "1", *ann)["context"] == ""
    (source,) = memhold.json("recall", "refund", "--filter", '{"role": "user"}', *ann)["sources"]
    assert source["kind"] == "item"


def test_recall_prints_the_history_after_the_context(memhold, ann, start):
    start("I want a refund.")
    history = ("--conversation", start("Any news?"), "--history-tokens", "500")
    assert memhold("recall", "refund", *history, *ann).stdout.endswith("a refund.\n\nuser:\n  Any news?\n")
    assert len(memhold.json("recall", "refund", *history, *ann)["items"]) == 1


def test_conversations_are_searched(memhold, ann, start):
    first, second = start("I want a\nrefund."), start("The refund came.", time=JUNE)
    search = ("conversations", "search", "refund", "--mode", "keyword", *ann)
    row = memhold(*search, "--conversation", first).stdout.rstrip("\n").split("\t")
    assert row[:3] + row[4:] == [first, "2024-05-01 23:30:00Z", "user", "I want a refund."]
    (found,) = memhold.json(*search, "--filter", '{"event_time": {"$gte": "2024-05-15T00:00:00Z"}}')
    assert found["conversation_id"] == second
    assert (len(memhold.json(*search)), len(memhold.json(*search, "--top-k", "1"))) == (2, 1)


def test_conversations_are_listed_by_activity_and_shown_with_times(memhold, client, ann, start):
    first, second = start("Hello"), start("Hi")
    client.create_items(first, [{"role": "user", "content": "Back again"}], event_time=JUNE)
    assert memhold("conversations", "list", "--by-activity", *ann).stdout.splitlines() == [
        f"{first}\t2024-06-01 00:00:00Z\t\t2\tBack again",
        f"{second}\t2024-05-01 23:30:00Z\t\t1\tHi",
    ]
    show = ("conversations", "show", first, "--times")
    assert memhold(*show).stdout == "2024-05-01 23:30:00Z user:\n  Hello\n2024-06-01 00:00:00Z user:\n  Back again\n"
    (last,) = memhold.json(*show, "--last", "1")
    assert (last["event_time"], last["item"]["role"]) == ("2024-06-01T00:00:00Z", "user")


def test_an_entrys_attributes_are_set_kept_and_filtered_on(memhold, ann):
    attributes = ("--metadata", '{"tags": ["drink"]}', "--event-time", "2024-05-01T02:00:00+02:00", "--pin")
    memhold("entries", "create", A, "green tea", *attributes, *ann)
    memhold("entries", "create", B, "tea towel", *ann)
    entry = memhold.json("entries", "update", A, "black tea", *ann)
    assert (entry["event_time"], entry["pinned"]) == ("2024-05-01T00:00:00Z", True)
    drinks = ("--filter", '{"metadata.tags": "drink"}', *ann)
    assert [entry["path"] for entry in memhold.json("entries", "list", *drinks)] == [A]
    assert [found["memory_entry"]["path"] for found in memhold.json("search", "tea", *drinks)] == [A]
    assert memhold.json("search", "tea", "gin", "rum", "--mode", "keyword", "--min-relevance", "1", *ann) == []
    assert not memhold.json("entries", "update", A, "--unpin", *ann).get("pinned")
    memhold("entries", "update", A, "--metadata", "{}", *ann)
    assert memhold.json("entries", "list", *drinks) == []


@pytest.mark.parametrize(
    ("command", "told"),
    [
        *((("entries", "list", "--filter", text), "--filter must") for text in ("", "null", "[]", "{a: 1}")),
        (("search", "tea", "--filter", '{"colour": 1}'), "filter must name only"),
        (("search", "tea", "--min-relevance", "2"), "min_relevance"),
        (("entries", "create", A, "tea", "--metadata", "a=b"), "--metadata must"),
        *((("entries", "create", A, "tea", "--event-time", text), "--event-time must") for text in ("", "2024-05-01")),
        (("recall", "tea", "--time-zone", "Mars"), "time_zone"),
        (("recall", "tea", "--history-tokens", "9"), "needs --conversation"),
        (("conversations", "search", "tea", "--conversation", ""), "conversation_id"),
    ],
)
def test_a_bad_option_is_named(memhold, ann, command, told):
    assert told in memhold.failure(*command, *ann, exit_code=2)


def test_a_store_shares_scopes_only_after_a_yes(memhold):
    name = f"c{os.urandom(4).hex()}.x.one"
    store = memhold.json("stores", "create", name, "--no-search-conversations", "--shared-scope", "org")
    assert (store["search_conversations"], store["shared_scopes"]) == (False, ["org"])
    update = ("stores", "update", name)
    memhold(*update, "--shared-scope", "ann", input="n\n", exit_code=1)
    store = memhold.json(*update, "--search-conversations")
    assert (store["search_conversations"], store["shared_scopes"]) == (True, ["org"])
    memhold(*update, "--shared-scope", "a", "--shared-scope", "b", "--yes")
    assert "shared_scopes\ta, b\n" in memhold("stores", "get", name).stdout
    memhold.failure(*update, "--shared-scope", "a", "--no-shared-scopes", exit_code=2)
    assert memhold.json(*update, "--no-shared-scopes")["shared_scopes"] == []


def test_the_store_comes_from_the_environment_unless_it_is_given(memhold, store_name):
    at_home = Command(**memhold.environment, MEMHOLD_STORE=store_name)
    assert at_home.json("entries", "create", A, "Likes tea.", "--scope", "ann")["memory_store_name"] == store_name
    assert "tea" in at_home("recall", "tea", "--scope", "ann").stdout
    at_home.failure("scopes", "--store", "no.such.store", exit_code=5)
    at_home.failure("scopes", "--store", "", exit_code=2)


@pytest.mark.parametrize(("value", "told"), [(None, "give --store"), ("", "set but empty"), (" ", "set but empty")])
def test_a_missing_or_empty_default_store_is_refused(memhold, store_name, value, told):
    command = Command(**memhold.environment, MEMHOLD_STORE=value)
    assert told in command.failure("scopes", exit_code=2)
    command("scopes", "--store", store_name)
    assert "MEMHOLD_STORE" in command("scopes", "--help").stdout


def test_the_default_store_is_never_erased_or_deleted(memhold, client, store_name):
    client.create_entry(store_name, A, scope="ann")
    at_home = Command(**memhold.environment, MEMHOLD_STORE=store_name)
    at_home("erase", "--scope", "ann", "--yes", exit_code=2)
    at_home("stores", "delete", "--yes", exit_code=2)
    assert at_home("scopes").stdout == "ann\n"
