"""An export of a store that is in use."""

import gc
import json
import tracemalloc

import pytest

from memhold.client.transfer.exporting import export_store
from memhold.errors import MemholdError
from tests.support.api import ENTRIES, STORE_NAME, ok
from tests.support.clients import client_on


def rename(side, path, new_path):
    ok(side.ann.post(f"{ENTRIES}:rename", path=f"/memories/{path}", new_path=f"/memories/{new_path}"))


def begun_export(source):
    """Return an export that has read the first of two pages, and its lines so far."""
    for number in range(30):
        source.edit(f"m{number:02}", "x" * 250_000)
    source.edit("z", "moving")
    lines = export_store(client_on(source.api), STORE_NAME)
    return lines, [next(lines), next(lines)]


def test_entry_renamed_to_a_path_already_passed_is_exported(source):
    lines, seen = begun_export(source)
    rename(source, "z", "y")
    rename(source, "y", "a")
    assert [line["path"] for line in [*seen, *lines] if line.get("contents") == "moving"] == ["/memories/a"]


def test_entry_that_takes_an_exported_path_is_reported(source):
    lines, _ = begun_export(source)
    rename(source, "m00", "n")
    rename(source, "z", "m00")
    with pytest.raises(MemholdError, match="/memories/m00"):
        list(lines)


def test_entries_of_one_batch_are_told_apart(source):
    ok(source.ann.post(f"{ENTRIES}:batchCreate", entries=[{"path": "/memories/b"}, {"path": "/memories/y"}]))
    lines, seen = begun_export(source)
    assert "/memories/b" in [line.get("path") for line in seen]
    rename(source, "b", "n")
    rename(source, "y", "b")
    with pytest.raises(MemholdError, match="/memories/b"):
        list(lines)


def test_trash_is_exported_and_imported_once(source, target):
    source.edit("a", "deleted " * 1000)
    ok(source.ann.delete(ENTRIES, path="/memories/a"))
    export = source.export()
    assert [json.loads(line)["type"] for line in export.splitlines()] == ["header", "deleted_entry", "end"]
    for _ in range(2):
        target.load(export)
        assert ok(target.ann.get(f"{ENTRIES}:trash", view="full")) == ok(
            source.ann.get(f"{ENTRIES}:trash", view="full")
        )
    assert ok(target.ann.post(f"{ENTRIES}:undelete", path="/memories/a"))["contents"] == "deleted " * 1000


@pytest.mark.slow
def test_pages_are_freed_without_waiting_for_the_collector(server, store_name):
    from memhold.client import MemoryClient

    with MemoryClient(server.url, server.token) as client:
        for number in range(240):
            client.create_entry(store_name, f"/memories/{number}", "x" * 250_000, scope="ann")
        gc.disable()
        tracemalloc.start()
        try:
            assert sum(1 for _ in export_store(client, store_name)) == 241
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
            gc.enable()
    assert peak < 40_000_000
