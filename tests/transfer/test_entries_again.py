"""Importing entries into a store that has some of them already."""

import pytest

from tests.support.api import ENTRIES, ok
from tests.transfer.support import data_of, entry_line, file_of


@pytest.fixture
def first(source, target):
    source.edit("a", "one")
    source.edit("b", "one")
    target.load(export := source.export())
    return export


def history(side, name):
    versions = ok(side.ann.get(f"{ENTRIES}:history", path=f"/memories/{name}"))["versions"]
    return [(version["version"], version["contents"]) for version in versions]


def test_edits_at_the_source_are_applied_and_the_old_text_stays_in_the_history(source, target, first):
    source.edit("a", "two")
    source.edit("a", "three" * 1000)
    ok(source.ann.patch(ENTRIES, path="/memories/b", description="about", expire_time="2099-01-01T00:00:00Z"))
    source.edit("c", "new")
    assert target.load(source.export()).counts == {"entries": {"updated": 2, "created": 1}}
    assert data_of(target.export()) == data_of(source.export())
    assert history(target, "a") == [(3, "three" * 1000), (1, "one")]


def test_an_edit_that_was_undone_still_moves_the_version(source, target, first):
    source.edit("a", "two")
    source.edit("a", "one")
    target.load(source.export())
    assert data_of(target.export()) == data_of(source.export())


@pytest.mark.parametrize("source_edits_later", [False, True])
def test_an_edit_at_the_target_is_kept_and_named(source, target, first, source_edits_later):
    target.edit("a", "theirs")
    if source_edits_later:
        source.edit("a", "two")
        source.edit("a", "three")
    result = target.load(source.export())
    assert result.counts == {"entries": {"kept": 1, "unchanged": 1}}
    assert result.told == ["kept: entry /memories/a in scope ann: the store has changes of its own"]
    assert target.contents("a") == "theirs"


def test_overwrite_replaces_the_edit_and_leaves_it_in_the_history(target, first):
    target.edit("a", "theirs")
    assert target.load(first, overwrite=True).counts == {"entries": {"updated": 1, "unchanged": 1}}
    assert history(target, "a") == [(3, "one"), (2, "theirs"), (1, "one")]


def test_an_older_export_undoes_nothing(source, target, first):
    source.edit("a", "two")
    target.load(source.export())
    assert target.load(first).counts["entries"]["kept"] == 1
    assert target.contents("a") == "two"


def test_another_entry_at_the_same_path_is_kept_even_if_it_is_older(source, target):
    target.api.create_store()
    target.edit("a", "theirs")
    source.edit("a", "one")
    source.edit("a", "two")
    assert target.load(source.export()).counts == {"entries": {"kept": 1}}


def test_later_versions_can_be_brought_back_to_the_source(source, target, first):
    target.edit("a", "two")
    assert source.load(target.export()).counts == {"entries": {"updated": 1, "unchanged": 1}}
    assert source.contents("a") == "two"


def test_an_entry_that_was_deleted_and_made_again_at_the_source_is_updated(source, target, first):
    ok(source.ann.delete(ENTRIES, path="/memories/a"))
    source.edit("a", "again")
    target.load(source.export())
    assert history(target, "a") == [(2, "again"), (1, "one")]


def test_an_expired_entry_never_ends_the_targets_own_text(target):
    target.api.create_store()
    target.edit("a", "one")
    target.edit("a", "two")
    result = target.load(file_of(entry_line("a", expire_time="2025-06-01T00:00:00Z")), overwrite=True)
    assert result.counts == {"entries": {"kept": 1}}
    assert history(target, "a") == [(2, "two"), (1, "one")]


def test_an_expired_entry_is_not_created_and_ends_the_one_that_is_there(target):
    target.load(file_of(entry_line("a")))
    expired = {"expire_time": "2025-06-01T00:00:00Z", "update_time": "2025-03-01T00:00:00Z"}
    result = target.load(file_of(entry_line("a", **expired), entry_line("b", **expired)))
    assert result.counts == {"entries": {"updated": 1, "expired": 1}}
    assert target.api.paths() == []
