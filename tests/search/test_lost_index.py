"""An index that is lost or damaged is built again unasked, and never passes for an empty one."""

import pytest

from memhold.storage.backend import Backend
from memhold.storage.table.base import Key, Row
from tests.search.support import SEARCH, found, markers, orphans, save, save_all
from tests.support.api import refused
from tests.support.rig import Rig, every_row

NOTES = {f"note{number}": f"tea w{number}" for number in range(60)}


@pytest.fixture
def indexed(api, rig):
    save_all(api, NOTES)
    rig.drain()
    assert found(api, "w7") == ["note7"]
    return [Key(partition, sort) for partition, sort, _ in every_row(rig.raw.index)]


@pytest.mark.on_engines("sqlite", "ministack")
@pytest.mark.parametrize("indexer_comes_first", [False, True])
def test_emptied_index_table_loses_no_result(api, rig, indexed, caplog, indexer_comes_first):
    rig.raw.index.write_many(delete=indexed)
    if indexer_comes_first:
        save(api, "new", "coffee")
        rig.drain()
    assert found(api, "w7") == ["note7"]
    assert "index is missing" in caplog.text
    rig.drain()
    assert (found(api, "w8"), markers(rig)) == (["note8"], [])


@pytest.mark.parametrize("damage", ["deleted", "garbled"])
def test_damaged_segment_is_refused_and_then_rebuilt(rig, indexed, damage):
    segments = [key for key in indexed if key.sort != "manifest"]
    if damage == "deleted":
        rig.raw.index.write_many(delete=segments)
    else:
        rig.raw.index.write_many(put=[Row(key, b"\x01\xc4\x03abc") for key in segments])
    with Rig(Backend(rig.raw.table, rig.raw.index, rig.raw.settings, rig.clock)) as fresh:
        refused(fresh.api.post(SEARCH, scope="ann", query="w7"), 503)
        fresh.drain()
        assert (found(fresh.api, "w7"), orphans(fresh)) == (["note7"], set())
