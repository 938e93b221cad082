"""What deletes, erases and expiry leave behind, for conversations and block records alike."""

import pytest

from tests.support.api import STORE, Api, ok, refused
from tests.support.histories import CONVERSATIONS, MEMORY, Chat, add, contents, records, said
from tests.support.processes import wait_until
from tests.support.seeding import bound

LARGE = " " * 200_000
HOUR = 3600


@pytest.fixture
def ann(api):
    return bound(api, "ann")


def seed(api, word, scope="ann"):
    """Make a conversation and a record that hold the word wherever a caller's text can go."""
    keyed = api.with_headers({"Idempotency-Key": word})
    chat = Chat(keyed, scope, metadata={word: word}, external_id=word)
    chat.append(*said(word, word + LARGE * 3), {"type": word, "id": word})
    add(bound(keyed, scope), word, word)
    add(bound(api, scope), word, word + LARGE)
    return chat


def assert_leaves(rig, word):
    """The main table has lost it already. The index loses it at its next scrub, within 13 hours."""
    assert all(partition.endswith("~m") and sort.startswith("s#") for partition, sort in rig.rows_holding(word))
    rig.clock.skip(13 * HOUR)
    rig.drain()
    assert rig.rows_holding(word) == []


def set_ttl(api, seconds):
    ok(api.patch(STORE, memory_store={"conversation_ttl_seconds": seconds}))


def is_readable(api, chat, word):
    """Check that every kind of read agrees."""
    seen = {
        api.get(chat.url).status_code == 200,
        api.get(chat.items_url).status_code == 200,
        chat.id in [each["id"] for each in ok(api.get(CONVERSATIONS))["data"]],
        bool(records(api, conversationId=word)),
        word in [record["conversationId"] for record in records(api, blockName="unknown")],
    }
    assert len(seen) == 1
    return seen.pop()


@pytest.mark.on_engines("sqlite", "moto")
def test_a_deleted_item_leaves_no_text(api, rig):
    chat = Chat(api.with_headers({"Idempotency-Key": "k"}))
    _, *doomed = chat.say("kept" + LARGE, "plum", "plum" + LARGE * 3)
    for item in doomed:
        ok(api.delete(f"{chat.items_url}/{item}"))
    rig.drain()
    assert rig.rows_holding("plum") == []
    rig.settle()
    assert chat.texts() == ["kept" + LARGE]


@pytest.mark.on_engines("sqlite", "moto")
def test_a_deleted_conversation_or_record_leaves_nothing_and_its_successor_is_spared(api, ann, rig):
    set_ttl(api, 1000 * HOUR)
    kept, doomed = seed(api, "pear"), seed(api, "plum")
    add(ann, "again", "plum")
    ok(api.delete(doomed.url))
    for conversation in ("plum", "again"):
        ok(ann.delete(MEMORY, conversationId=conversation))
    add(ann, "again", "new" + LARGE)
    rig.drain()
    assert_leaves(rig, "plum")
    # The receipt of its create holds its id for a day.
    assert [partition.partition("#")[0] for partition, _ in rig.rows_holding(doomed.id)] == ["requests"]
    rig.settle()
    assert contents(ann) == ["new" + LARGE, "pear", "pear" + LARGE]
    assert len(kept.page()["data"]) == 3


def test_a_refused_append_leaves_no_chunks(api, rig):
    chat = Chat(api, items=[{"type": "x", "id": "taken"}])
    refused(api.post(chat.items_url, items=[{"type": "x", "id": "taken", "text": "plum" + LARGE}]))
    rig.settle()
    assert rig.rows_holding("plum") == []


def test_a_large_item_that_met_a_conflict_is_stored_once_and_kept(api, rig):
    chat = Chat(api, items=[{"type": "x", "id": "again"}])
    ok(api.delete(f"{chat.items_url}/again"))
    # The first try conflicts with the deleted item's id.
    chat.append({"id": "again", "role": "user", "content": "plum" + LARGE})
    assert len(rig.rows_holding("plum")) == 1
    rig.settle()
    assert chat.texts() == ["plum" + LARGE]


@pytest.mark.on_engines("sqlite", "moto")
def test_an_erase_leaves_nothing_of_the_scope_not_even_its_name(api, rig):
    set_ttl(api, 1000 * HOUR)
    kept, doomed = seed(api, "pear", "bob"), seed(api, "plum", "ann@example.com")
    ok(api.delete(f"{STORE}/scopes", scope="ann@example.com"))
    rig.settle()
    assert rig.rows_holding("plum") == rig.rows_holding(doomed.id) == rig.rows_holding("ann@example.com") == []
    assert is_readable(bound(api, "bob"), kept, "pear")


def test_deleting_a_store_removes_all_of_its_conversations(api, rig):
    for _ in range(205):
        Chat(api)
    seed(api, "plum")
    ok(api.delete(STORE))
    rig.settle()
    assert rig.all_rows() == []


def test_expiry_counts_from_the_last_write_and_hides_at_once(api, ann, rig):
    set_ttl(api, HOUR)
    chat = seed(api, "plum")
    [item] = ok(api.post(chat.items_url, items=said("doomed")))["data"]
    for write in (
        lambda: ok(api.post(chat.items_url, items=said("more"))),
        lambda: ok(api.post(chat.url, metadata={})),
        lambda: ok(api.delete(f"{chat.items_url}/{item['id']}")),
    ):
        rig.clock.skip(0.7 * HOUR)
        rig.drain()
        write()
        add(ann, "plum")
    rig.clock.skip(0.7 * HOUR)
    assert is_readable(ann, chat, "plum")
    rig.clock.skip(0.3 * HOUR + 1)
    assert not is_readable(ann, chat, "plum")
    assert ok(ann.get(f"{MEMORY}/workflows"))["workflows"] == []
    refused(api.post(chat.items_url, items=said("late")), 404)
    assert rig.rows_holding("plum")
    rig.drain()
    assert_leaves(rig, "plum")


def test_what_has_expired_is_not_extended_or_counted(api, ann, rig):
    set_ttl(api, HOUR)
    old = Chat(api, external_id="thread", items=said("plum"))
    add(ann, "c", "plum")
    add(ann, "d", "plum")
    rig.clock.skip(HOUR + 1)
    new = Chat(api, external_id="thread", items=said("new"))
    assert new.id != old.id
    assert add(ann, "c", "new")["messageCount"] == 1
    assert ok(ann.delete(MEMORY, conversationId="d"))["deletedCount"] == 0
    rig.drain()
    assert rig.rows_holding("plum") == []
    assert Chat(api, external_id="thread").texts() == contents(ann) == ["new"]


def test_a_new_ttl_governs_what_is_already_stored(api, ann, rig):
    for number in range(105):
        Chat(api, items=said("plum"))
        add(ann, str(number), "plum")
    rig.clock.skip(2 * HOUR)
    recent = seed(api, "pear")
    set_ttl(api, HOUR)
    rig.drain()
    assert rig.rows_holding("plum") == []
    assert is_readable(ann, recent, "pear")
    rig.clock.skip(HOUR + 1)
    rig.drain()
    assert_leaves(rig, "pear")


@pytest.mark.parametrize("longer", [None, 1000 * HOUR])
def test_a_longer_ttl_keeps_the_living_and_brings_nothing_back(api, ann, rig, longer):
    set_ttl(api, HOUR)
    expired = seed(api, "plum")
    rig.clock.skip(HOUR + 1)
    living = seed(api, "pear")
    set_ttl(api, longer)
    assert not is_readable(ann, expired, "plum")
    rig.settle()
    assert is_readable(ann, living, "pear")
    assert rig.rows_holding("plum") == []


def test_a_repair_removes_what_lost_timers_left(api, rig):
    set_ttl(api, HOUR)
    # The change's own jobs first, or their second run would do the repair's work.
    rig.settle()
    seed(api, "plum")
    rig.drain()
    rig.clock.skip(HOUR + 1)
    rig.raw.table.expire(rig.clock() // 1000)
    rig.take_changes()
    rig.drain()
    assert rig.rows_holding("plum")
    for space in rig.worker.spaces():
        rig.worker.repair(space)
    rig.drain()
    assert_leaves(rig, "plum")


def test_the_embedded_servers_files_lose_a_deleted_items_text(server, store_name):
    def on_disk():
        return any(b"damson" in file.read_bytes() for file in server.data.glob("memhold.db*"))

    api = Api.at(server.url)
    with api.http:
        chat = Chat(api, store=store_name)
        [item] = chat.say("damson")
        assert on_disk()
        ok(api.delete(f"{chat.items_url}/{item}"))
    wait_until(lambda: not on_disk())


def test_a_conversation_that_lands_while_its_scope_is_purged_goes_in_the_purges_repeat(api, rig, monkeypatch):
    table, in_flight = rig.backend.table, []
    Chat(api, "ann@example.com")
    with monkeypatch.context() as patch:
        patch.setattr(table, "transact", in_flight.append)
        Chat(api, "ann@example.com", external_id="plum", items=said("plum"))
    ok(api.delete(f"{STORE}/scopes", scope="ann@example.com"))
    query = table.query

    def land_after_the_heads_are_gone(partition, **options):
        if in_flight and partition.startswith("blobs#"):
            table.transact(in_flight.pop())
        return query(partition, **options)

    monkeypatch.setattr(table, "query", land_after_the_heads_are_gone)
    rig.settle()
    assert in_flight == rig.rows_holding("ann@example.com") == []
