"""Erasing a scope, and deleting a store."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.api import STORE, Api, ok, refused
from tests.support.processes import run_server, wait_until
from tests.support.seeding import everything, seed

# The index also keeps stems and prefixes, so the tests look for the start of each word.
ERASED, KEPT = "qzxjerased", "wvkykept"
ERASED_START, KEPT_START = ERASED[:4], KEPT[:4]


def scopes(api, **query):
    return [each["scope"] for each in ok(api.get(f"{STORE}/scopes", **query))["scopes"]]


def test_scopes_are_listed_in_order_by_prefix_and_page(api):
    names = sorted(f"{kind}-{number}" for kind in ("team", "user") for number in range(20))
    for name in names:
        api.save("/memories/a", scope=name)
    assert api.paths("only-read") == []
    assert scopes(api) == names
    first = ok(api.get(f"{STORE}/scopes", prefix="user", page_size=15))
    rest = scopes(api, prefix="user", page_token=first["next_page_token"])
    assert [each["scope"] for each in first["scopes"]] + rest == names[20:]


@pytest.mark.on_engines("sqlite", "ministack")
def test_erase_hides_at_once_then_purges_every_row_and_spares_the_rest(rig, api):
    erased, kept = seed(api, "ann_lee", ERASED), seed(api, "ann-lee", KEPT)
    rig.drain()
    assert all(ERASED in reply for reply in everything(api, "ann_lee", ERASED, erased))
    assert any(sort.startswith("s#") for _, sort in rig.rows_holding(ERASED_START))
    before = everything(api, "ann-lee", KEPT, kept)

    assert ok(api.delete(f"{STORE}/scopes", scope="ann_lee")) == {"existed": True}
    assert not any(ERASED in reply for reply in everything(api, "ann_lee", ERASED, erased))
    assert scopes(api) == ["ann-lee"]
    assert ok(api.delete(f"{STORE}/scopes", scope="ann_lee")) == {"existed": False}
    rig.settle()
    assert rig.rows_holding(ERASED_START) == rig.rows_holding("ann_lee") == rig.rows_holding(erased) == []
    assert everything(api, "ann-lee", KEPT, kept) == before


def test_writes_after_an_erase_outlive_its_purge(rig, api):
    seed(api, "ann", KEPT)
    ok(api.delete(f"{STORE}/scopes", scope="ann"))
    conversation = seed(api, "ann", KEPT, entries=3)
    rig.settle()
    assert len(api.paths()) == 3
    assert all(KEPT in reply for reply in everything(api, "ann", KEPT, conversation))


def test_write_in_flight_during_an_erase_is_caught_by_the_repeat(rig, api, monkeypatch):
    api.save("/memories/first")
    transact = rig.backend.table.transact

    def erase_and_purge_first(writes):
        monkeypatch.undo()
        ok(api.delete(f"{STORE}/scopes", scope="ann"))
        rig.drain()
        transact(writes)

    monkeypatch.setattr(rig.backend.table, "transact", erase_and_purge_first)
    api.save("/memories/late", ERASED)
    assert rig.rows_holding(ERASED)
    assert api.paths() == []
    rig.settle()
    assert rig.rows_holding(ERASED_START) == []


def test_erase_names_its_scope_even_under_a_binding(api):
    api.save("/memories/a")
    own = api.mint(scope="ann")
    refused(own.delete(f"{STORE}/scopes"), param="scope")
    refused(api.delete(f"{STORE}/scopes", scope="ann", path_prefix="/memories/b"), param="path_prefix")
    assert ok(own.delete(f"{STORE}/scopes", scope="ann")) == {"existed": True}


@pytest.mark.on_engines("sqlite", "ministack")
def test_deleted_store_leaves_no_row_at_all(rig, api):
    api.grant("app", "READ_MEMORY_STORE")
    for scope in ("ann", "bob"):
        seed(api, scope, ERASED)
    rig.drain()
    ok(api.delete(STORE))
    rig.settle()
    assert rig.all_rows() == []


def test_embedded_server_takes_erased_text_out_of_its_files(tmp_path):
    def files_hold(*needles):
        files = [file.read_bytes() for file in server.data.iterdir()]
        return any(needle in data for needle in needles for data in files)

    def index_fragments():
        """The index is compressed, so its words cannot be looked for, but pieces of its rows can."""
        with closing(sqlite3.connect(server.data / "index.db")) as index:
            rows = index.execute("SELECT data FROM rows WHERE pk LIKE '%#ann#%' AND sk != 'manifest'").fetchall()
        return [data[-24:] for (data,) in rows]

    with run_server(tmp_path) as server:
        api = Api.at(server.url)
        api.create_store()
        # Interleaved, so that the two scopes share pages and SQLite has moved their rows about.
        for number in range(200):
            for scope, word in (("ann", ERASED), ("bob", KEPT)):
                api.save(f"/memories/{word}{number}", f"{word} " * (number % 40), scope)
        erased = seed(api, "ann", ERASED)
        traces = [ERASED_START.encode(), erased.encode(), b"#ann#", *wait_until(index_fragments)]
        ok(api.delete(f"{STORE}/scopes", scope="ann"))
        wait_until(lambda: not files_hold(*traces))
        assert len(api.paths("bob")) == 200
        assert files_hold(KEPT_START.encode())
