"""DynamoDB's queries can end early, and can see half of a transaction. Neither may show in a reply."""

import pytest

from memhold.storage.table.base import Page
from tests.support.api import ok, refused
from tests.support.histories import Chat, add, contents, texts_of

SENT = ["0", "1", "2", "3", "4"]


def alter_queries(monkeypatch, table, *changes):
    """Pass the next pages of a log's items through `changes`, one each."""
    query, waiting = table.query, list(changes)

    def altered(partition, **options):
        page = query(partition, **options)
        return waiting.pop(0)(page) if waiting and partition.startswith("logs#") else page

    monkeypatch.setattr(table, "query", altered)
    return waiting


def hiding(place):
    return lambda page: Page(page.rows[:place] + page.rows[place + 1 :], None)


def cut_short(page):
    return Page(page.rows[:1], page.rows[0].key.sort)


@pytest.mark.parametrize("changes", [[hiding(0)], [hiding(2)], [hiding(4)], [cut_short, cut_short]])
def test_a_read_skips_nothing(api, backend, monkeypatch, changes):
    chat = Chat(api)
    chat.say(*SENT)
    for text in SENT:
        add(api, "c", text)
    for read in (chat.texts, lambda: chat.texts("desc")[::-1], lambda: contents(api)):
        waiting = alter_queries(monkeypatch, backend.table, *changes)
        assert (read(), waiting) == (SENT, [])


def test_a_conversation_that_is_purged_under_a_reader_is_not_found(api, rig, monkeypatch):
    chat = Chat(api)
    chat.say("large" * 10_000)

    def purge(page):
        ok(api.delete(chat.url))
        rig.drain()
        return page

    alter_queries(monkeypatch, rig.backend.table, purge)
    refused(api.get(chat.items_url), 404)


def test_a_large_item_that_is_purged_under_a_reader_is_left_out(api, rig, monkeypatch):
    chat = Chat(api)
    _, doomed = chat.say("kept", "large" * 10_000)

    def purge(page):
        ok(api.delete(f"{chat.items_url}/{doomed}"))
        rig.drain()
        return page

    alter_queries(monkeypatch, rig.backend.table, purge)
    assert texts_of(chat.page()["data"]) == ["kept"]
