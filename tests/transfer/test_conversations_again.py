"""Importing conversations into a store that has them already."""

import random

import pytest

from tests.support.api import STORE, STORE_NAME, ok, refused
from tests.support.clients import Network, after
from tests.transfer.support import CONVERSATIONS, conversation_lines, data_of, file_of, message


@pytest.fixture
def chat(source, target):
    chat = source.start("a", "b", "c", metadata={"topic": "tea"})
    target.load(source.export())
    return chat


@pytest.mark.on_engines("sqlite", "ministack")
def test_new_popped_and_deleted_items_and_new_metadata_are_applied(source, target, chat):
    source.pop(chat, "c", "a")
    source.append(chat, "d")
    source.label(chat, topic="coffee")
    result = target.load(source.export())
    assert result.counts == {"conversations": {"updated": 1}, "items": {"unchanged": 1, "deleted": 2, "created": 1}}
    assert data_of(target.export()) == data_of(source.export())


def test_an_id_that_comes_back_with_other_text_is_replaced(source, target, chat):
    source.pop(chat, "c")
    ok(source.ann.post(f"{CONVERSATIONS}/{chat}/items", items=[message("c", "x")]))
    target.load(source.export())
    assert data_of(target.export()) == data_of(source.export())


def test_items_added_at_the_target_stay_and_the_sources_follow_them(source, target, chat):
    target.append(chat, "theirs")
    source.pop(chat, "c")
    source.append(chat, "d")
    for _ in range(2):
        result = target.load(source.export())
        assert target.item_ids(chat) == ["a", "b", "theirs", "d"]
        assert result.told == [f"kept: conversation {chat} in scope ann: 1 of its items differ from the import's"]


def test_an_item_deleted_at_the_target_stays_deleted(source, target, chat):
    target.pop(chat, "a", "c")
    assert target.load(source.export()).counts == {"conversations": {"kept": 1}, "items": {"unchanged": 1, "kept": 2}}
    assert target.item_ids(chat) == ["b"]


def test_metadata_changed_at_the_target_is_kept_whatever_the_source_did_later(source, target, chat):
    target.label(chat, topic="theirs")
    source.label(chat, topic="coffee")
    source.append(chat, "d")
    assert "its metadata differs" in target.load(source.export()).told[0]
    assert (target.metadata(chat), target.item_ids(chat)) == ({"topic": "theirs"}, ["a", "b", "c", "d"])


def test_an_older_export_undoes_nothing(source, target, chat):
    older = source.export()
    source.pop(chat, "b")
    source.append(chat, "d")
    source.label(chat, topic="coffee")
    target.load(newer := source.export())
    assert target.load(older).counts["conversations"] == {"kept": 1}
    assert data_of(target.export()) == data_of(newer)


def test_a_backup_deletes_nothing_from_its_own_store_unless_it_overwrites(source, chat):
    backup = source.export()
    source.pop(chat, "b")
    source.append(chat, "d")
    source.label(chat, topic="coffee")
    source.load(backup)
    assert (source.metadata(chat), source.item_ids(chat)) == ({"topic": "coffee"}, ["a", "c", "d"])
    source.load(backup, overwrite=True)
    assert (source.metadata(chat), source.item_ids(chat)) == ({"topic": "tea"}, ["a", "b", "c"])


@pytest.mark.parametrize("seed", range(6))
def test_any_history_of_changes_on_both_sides(source, target, seed):
    """The target ends with the source's items in the source's order, less what it deleted, plus what it added."""
    choose, ids = random.Random(seed), [f"s{number}" for number in range(260)]
    target.rig.services.imports.seconds_per_request = seed % 2 * 10
    chat, own, banned = source.start(), [], set()
    for round_ in range(5):
        present = source.item_ids(chat)
        source.pop(chat, *(popped := choose.sample(present, min(len(present), choose.choice([0, 2, 30])))))
        free = sorted(set(ids) - set(present) | set(popped))
        source.append(chat, *choose.sample(free, min(len(free), choose.choice([0, 3, 110]))))
        target.load(source.export())
        found = target.item_ids(chat)
        assert [each for each in found if each in own] == own
        assert [each for each in found if each not in own] == [e for e in source.item_ids(chat) if e not in banned]
        assert target.load(source.export()).counts["conversations"].keys() <= {"unchanged", "kept"}
        if seed > 1:
            target.pop(chat, *(gone := choose.sample(found, min(len(found), 2))))
            banned.update(gone)
            own = [each for each in own if each not in gone] + [f"t{round_}"]
            target.append(chat, own[-1])


def test_an_id_that_lives_elsewhere_is_refused_and_the_rest_is_imported(source, chat):
    source.edit("a", "one")
    result = source.load(source.export(), store="main.default.copy")
    assert result.counts == {"entries": {"created": 1}}
    assert result.told[0].startswith(f"not imported: conversation {chat} in scope ann")
    assert "another store or scope" in source.load(file_of(*conversation_lines(chat, scope="bob"))).told[0]
    assert source.item_ids(chat) == ["a", "b", "c"]


@pytest.mark.parametrize("what", ["conversation", "scope", "store"])
def test_an_import_brings_back_what_was_deleted_and_the_pending_purge_spares_it(source, chat, what):
    backup = source.export()
    url = {"conversation": f"{CONVERSATIONS}/{chat}", "scope": f"{STORE}/scopes?scope=ann", "store": STORE}[what]
    ok(source.api.delete(url))
    source.load(backup)
    source.rig.settle()
    assert data_of(source.export())[1:] == data_of(backup)[1:]


def test_a_conversation_past_the_stores_ttl_is_left_out(target):
    target.api.create_store(conversation_ttl_seconds=3600)
    result = target.load(file_of(*conversation_lines("conv_1", "a", update_time="2025-01-01T00:00:00Z")))
    assert result.counts == {"conversations": {"expired": 1}}


@pytest.mark.parametrize("longer", [None, 86_400])
def test_a_backup_brings_back_what_a_shorter_ttl_removed(source, longer):
    conversation = source.start("a")
    source.say("hello")
    backup = source.export()
    ok(source.api.patch(STORE, memory_store={"conversation_ttl_seconds": 60}))
    source.rig.clock.skip(3600)
    source.rig.drain()
    ok(source.api.patch(STORE, memory_store={"conversation_ttl_seconds": longer}))
    assert ok(source.ann.get(CONVERSATIONS))["data"] == []

    assert source.load(backup).counts["conversations"] == {"created": 1}
    source.rig.drain()
    assert (source.item_ids(conversation), source.said()) == (["a"], ["hello"])
    assert all(set(counts) == {"unchanged"} for counts in source.load(backup).counts.values())


def test_an_imported_conversation_expires_and_leaves_no_rows(source, target):
    source.start("oolong")
    target.api.create_store(conversation_ttl_seconds=3600)
    target.load(source.export())
    target.rig.settle()
    assert target.rig.rows_holding("oolong") == target.rig.rows_holding("#import") == []


def test_an_external_id_follows_the_source_to_its_new_conversation(source, target):
    old = source.start("a", external_id="session")
    target.load(source.export())
    ok(source.ann.delete(f"{CONVERSATIONS}/{old}"))
    new = source.start("b", external_id="session")
    target.load(source.export())
    assert ok(target.ann.post(CONVERSATIONS, external_id="session"))["id"] == new
    assert target.item_ids(old) == ["a"]


def test_an_external_id_in_use_at_the_target_stays_there_until_it_is_free(source, target):
    target.api.create_store()
    theirs, ours = target.start("a", external_id="session"), source.start("b", external_id="session")
    assert f"its external_id stays with {theirs}" in target.load(source.export()).told[0]
    assert (target.item_ids(theirs), target.item_ids(ours)) == (["a"], ["b"])
    ok(target.ann.delete(f"{CONVERSATIONS}/{theirs}"))
    target.load(source.export())
    assert ok(target.ann.post(CONVERSATIONS, external_id="session"))["id"] == ours


def test_writes_during_an_import_are_kept_and_a_delete_ends_it(target):
    target.api.create_store()
    ids, network = [f"m{number}" for number in range(1500)], Network(target.api)
    export = file_of(*conversation_lines("conv_1", *ids))
    network.faults = [None, None, after(lambda: ok(target.ann.delete(f"{CONVERSATIONS}/conv_1")))]
    assert "while it was being imported" in target.load(export, client=network.client()).told[0]
    refused(target.ann.get(f"{CONVERSATIONS}/conv_1"), 404)
    network.faults = [None, None, after(lambda: target.append("conv_1", "theirs"))]
    target.load(export, store=STORE_NAME, client=network.client())
    assert target.item_ids("conv_1") == [*ids[:1000], "theirs", *ids[1000:]]
