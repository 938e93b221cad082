import os
import subprocess
import sys
from itertools import count

import pytest

from memhold.storage.table.base import Key
from tests.search.support import (
    AtCall,
    another_process,
    delete,
    found,
    manifest,
    markers,
    orphans,
    save,
    save_all,
    search_of,
    space_of,
)
from tests.support.api import Api
from tests.support.processes import run_server, wait_until
from tests.support.rig import every_row


def reindex(data, *options):
    command = [sys.executable, "-m", "memhold", "reindex", "--data", data, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("lost", ["", "s#"])
def test_reindex_restores_lost_index_rows_and_stream_records(rig, api, tmp_path, lost):
    save_all(api, {"one": "walrus", "two": "walrus"})
    rig.drain()
    save(api, "three", "walrus")
    rig.take_changes()
    rig.raw.index.write_many(delete=[Key(pk, sk) for pk, sk, _ in every_row(rig.raw.index) if sk.startswith(lost)])

    assert reindex(tmp_path / "data").stdout == "Indexed 3 entries in 1 scopes.\n"
    assert sorted(found(api, "walrus")) == ["one", "three", "two"]
    assert not markers(rig) and not orphans(rig)
    assert sum(info.documents for info in manifest(rig).segments) == 3


def test_writes_and_searches_go_on_at_every_point_of_a_reindex(rig, api):
    save_all(api, {"kept": "walrus", "moving0": "walrus"})
    rig.drain()
    names = count()

    def serve():
        number = next(names)
        delete(api, f"moving{number}")
        save(api, f"moving{number + 1}", "walrus")
        rig.drain()
        assert sorted(found(api, "walrus")) == ["kept", f"moving{number + 1}"]

    for number in count():
        hook = AtCall(number, serve)
        search_of(another_process(rig, hook)).engine.rebuilder.reindex(space_of(rig))
        assert [f"/memories/{name}" for name in sorted(found(api, "walrus"))] == api.paths()
        assert {info.edition for info in manifest(rig).segments} == {number + 1}
        if not hook.acted:
            break


def test_reindex_refuses_a_folder_with_no_tables(tmp_path):
    result = reindex(tmp_path / "typo")
    assert result.returncode == 1 and "--data" in result.stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.skipif(not os.environ.get("MEMHOLD_LONG_TESTS"), reason="downloads a model")
def test_the_local_model_finds_by_meaning_what_was_saved_without_it(tmp_path):
    notes = {"diet": "Is vegetarian", "seat": "Prefers window seats on flights", "work": "Works as a nurse in Leeds"}
    with run_server(tmp_path) as server, (api := Api.at(server.url)).http:
        api.create_store()
        save_all(api, notes)
        assert found(api, "what does she eat?") == []
        assert reindex(server.data).returncode == 0
    with run_server(tmp_path, "--semantic") as server, (api := Api.at(server.url)).http:
        assert wait_until(lambda: found(api, "what does she eat?"))[0] == "diet"
        assert reindex(server.data, "--semantic").returncode == 0
        assert found(api, "what is her job?")[0] == "work"
