"""Search sees every acknowledged write and no dead text, whatever happens to the indexer."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from memhold.deadlines import Deadline
from memhold.entries.keys import entry_key
from memhold.search.asking import Wanted
from memhold.search.index.jobs import TidyIndex
from memhold.storage import markers as pending
from memhold.storage.table.base import Conflict
from tests.search.support import (
    AtCall,
    Crash,
    another_process,
    crash,
    delete,
    found,
    index_holds,
    manifest,
    markers,
    orphans,
    save,
    save_all,
    search_of,
    space_of,
)
from tests.support.api import ENTRIES, STORES, Api, ok

FOREVER = Deadline(math.inf)


def edit(rig, api):
    """Leaves indexed entries with writes of every kind pending."""
    save_all(api, {"kept": "walrus kept", "edited": "walrus stale", "doomed": "walrus erased"})
    rig.drain()
    save(api, "edited", "walrus fresh")
    delete(api, "doomed")
    save(api, "added", "walrus added")
    save(api, "fleeting", "walrus erased")
    delete(api, "fleeting")


def assert_right(api):
    assert sorted(found(api, "walrus")) == ["added", "edited", "kept"]
    assert found(api, "fresh") == ["edited"]
    assert found(api, "stale erased doomed fleeting") == []


def assert_clean(rig):
    assert not markers(rig) and not orphans(rig)
    assert index_holds(rig, "fresh")
    assert not any(index_holds(rig, word) for word in ("stale", "erased", "doomed", "fleeting"))


@pytest.mark.on_engines("sqlite", "moto", "ministack")
def test_search_is_right_before_and_after_the_indexer_runs(rig, api):
    edit(rig, api)
    assert_right(api)
    rig.drain()
    assert not markers(rig)
    assert_right(api)
    rig.settle()
    assert_right(api)
    assert_clean(rig)


def test_duplicate_and_reordered_records_change_nothing(rig, api):
    edit(rig, api)
    changes = rig.take_changes() * 3
    random.Random(0).shuffle(changes)
    for change in changes:
        assert rig.worker.handle([change]) == []
        assert_right(api)


def each_call(rig, api, action):
    """For each table call in turn: a new scope with edits pending, and a process that meets `action` at that call."""
    for number in count():
        edit(rig, api)
        hook = AtCall(number, action)
        yield another_process(rig, hook), space_of(rig)
        if not hook.acted:
            assert number > 2
            return
        ok(api.delete(f"{STORES}/main.default.notes/scopes", scope="ann"))


def index_and_scrub(backend, space):
    search_of(backend).index_pending(space, FOREVER)
    search_of(backend).engine.upkeep.tidy(TidyIndex(space, scrub=True), FOREVER)


def test_an_indexer_killed_at_any_point_loses_nothing_and_leaves_nothing(rig, api):
    for backend, space in each_call(rig, api, crash):
        with suppress(Crash):
            index_and_scrub(backend, space)
        assert_right(api)
        rig.settle()
        assert_right(api)
        assert_clean(rig)


def test_an_indexer_overtaken_at_any_point_never_commits_older_text(rig, api):
    def overtake():
        save(api, "edited", "walrus fresh newest")
        rig.drain()
        index_and_scrub(rig.backend, space_of(rig))

    for backend, space in each_call(rig, api, overtake):
        index_and_scrub(backend, space)
        assert_right(api)
        assert found(api, "newest") == (["edited"] if "newest" in api.read("/memories/edited")["contents"] else [])
        rig.settle()
        assert_clean(rig)


def texts_found(backend, space, query):
    search = search_of(backend)
    return [hit.document.contents for hit in search.find(space, search.ask(query), Wanted(10)).hits]


def test_a_search_overtaken_by_a_merge_at_any_point_is_right(rig, api):
    for backend, space in each_call(rig, api, lambda: index_and_scrub(rig.backend, space_of(rig))):
        hits = texts_found(backend, space, "walrus stale erased")
        assert sorted(hits) == ["walrus added", "walrus fresh", "walrus kept"]


def test_a_write_that_is_indexed_during_a_search_is_never_missed(rig, api):
    # A new scope each time: with no segment to be merged away, nothing makes the search start again.
    for number in range(4):
        save(api, "note", "walrus", scope=f"user{number}")
        backend = another_process(rig, AtCall(number, rig.drain))
        assert texts_found(backend, space_of(rig, f"user{number}"), "walrus") == ["walrus"]


def test_a_winner_that_is_rewritten_during_the_search_is_not_returned_for_its_old_words(rig, api):
    for backend, space in each_call(rig, api, lambda: save(api, "edited", "something else")):
        assert all("fresh" in text for text in texts_found(backend, space, "fresh"))


def test_a_scope_erased_at_any_point_of_indexing_leaves_no_index_row(rig, api):
    def erase():
        ok(api.delete(f"{STORES}/main.default.notes/scopes", scope="ann"))
        rig.drain()

    for backend, space in each_call(rig, api, erase):
        index_and_scrub(backend, space)
        erase()
        rig.settle()
        assert not rig.raw.index.query(space.id).rows


def test_a_marker_is_kept_until_its_write_is_visible(rig, api):
    save(api, "note", "stale")
    rig.drain()
    space, table = space_of(rig), rig.raw.table
    key = entry_key(space, "/memories/note")
    old = table.get(key)
    save(api, "note", "fresh")
    new = table.get(key)
    table.write_many(put=[old])  # as a reader may see it in the middle of the transaction

    assert found(api, "stale") == ["note"]
    with pytest.raises(Conflict):
        search_of(rig.backend).engine.indexer.flush(space)
    table.write_many(put=[new])
    assert found(api, "fresh") == ["note"]
    assert [touched.stamp for marker in pending.markers(table, space) for touched in marker.touched] == [new.stamp]


def test_a_backlog_that_outlasts_its_turn_goes_on_as_a_job(rig, api, small_segments):
    save_all(api, {f"note{number}": "walrus" for number in range(120)})
    rig.take_changes()
    search_of(rig.backend).index_pending(space_of(rig), Deadline(0))
    assert len(markers(rig)) == 2
    rig.drain()
    assert not markers(rig)


def test_merges_keep_the_segments_few(rig, api):
    for number in range(100):
        save(api, f"note{number}", f"walrus {number}")
        rig.drain()
    assert len(manifest(rig).segments) <= 6
    assert not orphans(rig)


def test_a_scrub_cut_into_short_turns_ends_despite_steady_edits(rig, api, small_segments):
    save_all(api, {f"note{number}": f"walrus stale w{number}" for number in range(120)})
    rig.drain()
    for number in range(120):
        save(api, f"note{number}", f"walrus fresh w{number}")
    rig.drain()
    job, turns = TidyIndex(space_of(rig), scrub=True), 0
    while job := search_of(rig.backend).engine.upkeep.tidy(job, Deadline(0)):
        turns += 1
        save(api, f"note{turns}", "walrus busy")
        rig.drain()
        assert turns < 30
    assert turns > 1 and not index_holds(rig, "stale")


def test_dead_text_leaves_the_embedded_index_within_a_minute(rig, api):
    edit(rig, api)
    rig.drain()
    rig.clock.skip(40)
    rig.drain()
    assert_clean(rig)


@pytest.mark.on_engines("moto")
def test_dead_text_leaves_dynamodb_within_a_day(rig, api):
    edit(rig, api)
    rig.drain()
    rig.clock.skip(13 * 3600)
    rig.drain()
    assert_clean(rig)


@pytest.mark.on_engines("sqlite", "ministack")
def test_concurrent_writers_each_read_their_own_writes(server, store_name):
    entries = f"{STORES}/{store_name}/entries"

    def write_and_search(writer):
        api = Api.at(server.url)
        with api.http:
            for turn in range(8):
                path, word = f"/memories/{writer}", f"{writer}{'abcdefgh'[turn]}x"
                ok(api.post(entries, scope="ann", path=path, contents=word, overwrite=True))
                for query, expected in ((word, [path]), (f"{writer}{'zabcdefg'[turn]}x", [])):
                    hits = ok(api.post(f"{entries}:search", scope="ann", query=query))["results"]
                    assert [hit["memory_entry"]["path"] for hit in hits] == expected

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_and_search, ["kk", "ll", "mm", "nn"]))


def test_only_erased_text_makes_the_embedded_server_rewrite_its_files(rig, api, small_segments):
    for batch in range(20):
        save_all(api, {f"note{batch}-{number}": f"walrus {batch} otter {number}" for number in range(10)})
        rig.drain()
    assert manifest(rig).epoch > 0, "no merge job has run"
    save(api, "note0-1", "edited " * 1000)
    save(api, "note0-1", "edited " * 1001)
    delete(api, "note0-0")
    rig.settle()
    assert [table.scrubber.is_due for table in (rig.raw.table, rig.raw.index)] == [False, False]
    ok(api.delete(ENTRIES, scope="ann", path="/memories/note0-0", purge=True))
    rig.settle()
    assert [table.scrubber.is_due for table in (rig.raw.table, rig.raw.index)] == [True, True]
