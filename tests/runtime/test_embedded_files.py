"""A real `memhold serve` and its files: rewriting them, losing them, copying them, and saying how they are."""

import os
import resource
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from memhold.runtime.backends import open_embedded
from memhold.settings import Settings
from memhold.storage.table.base import Damaged
from tests.support.api import ENTRIES, STORE, STORE_NAME, TOKENS, Api, ok
from tests.support.commands import Command
from tests.support.processes import run_server, wait_until

linux_only = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="watches another process, as only Linux can")
WORD, BALLAST_BYTES = "qzxjsecret", 10_000_000


def start(server):
    api = Api.at(server.url)
    api.create_store()
    api.save("/memories/a", f"green tea {WORD}")
    return api


def add_ballast(api):
    for number in range(BALLAST_BYTES // 250_000):
        api.save(f"/memories/{number}", " " * 250_000, scope="bob")


def search(api):
    reply = api.post(f"{ENTRIES}:search", scope="ann", query="tea")
    return reply.status_code == 200 and [found["memory_entry"]["path"] for found in reply.json()["results"]]


def rows(file, prefix=""):
    with closing(sqlite3.connect(file)) as database:
        return database.execute("SELECT count(*) FROM rows WHERE pk LIKE ?", (f"{prefix}%",)).fetchone()[0]


def wait_until_indexed(server):
    wait_until(lambda: not rows(server.data / "memhold.db", "pending#"))


def bytes_written(server):
    return int(Path(f"/proc/{server.process.pid}/io").read_text().split("wchar:")[1].split()[0])


def files_hold(server, text):
    return any(text.encode() in file.read_bytes() for file in server.data.glob("*.db*"))


def erase(api):
    ok(api.delete(f"{STORE}/scopes", scope="ann"))


@linux_only
@pytest.mark.slow
def test_edit_and_start_rewrite_no_file(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        add_ballast(api)
        api.save("/memories/large", "x" * 5000)
        wait_until_indexed(server)
    with run_server(tmp_path) as server:
        api = Api.at(server.url)
        for path in ("/memories/a", "/memories/large"):
            ok(api.patch(ENTRIES, scope="ann", path=path, insert={"insert_text": "hello"}))
        wait_until_indexed(server)
        wait_until(lambda: not rows(server.data / "memhold.db", "jobs#"))
        time.sleep(2.5)
        assert bytes_written(server) < BALLAST_BYTES / 2


def test_erase_waits_for_another_reader_and_writers_do_not(tmp_path):
    with run_server(tmp_path) as server, closing(sqlite3.connect(server.data / "memhold.db")) as reader:
        api = start(server)
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM rows").fetchall()
        erase(api)
        # A writer that waited for the reader would wait 20 s.
        api.http.timeout = 10
        for number in range(30):
            api.save(f"/memories/{number}", scope="bob")
            time.sleep(0.1)
        reader.close()
        wait_until(lambda: not files_hold(server, WORD))


@linux_only
def test_erase_without_room_for_a_rewrite_waits_for_room_and_says_so(tmp_path):
    """The server is told that the disk has 6 MB free."""
    with run_server(tmp_path) as server:
        add_ballast(api := start(server))
        wait_until_indexed(server)
    (tmp_path / "sitecustomize.py").write_text(
        "import shutil\nreal = shutil.disk_usage\nshutil.disk_usage = lambda path: real(path)._replace(free=6_000_000)"
    )
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with run_server(tmp_path, environment={"PYTHONPATH": paths}) as server:
        erase(api := Api.at(server.url))
        wait_until(lambda: ok(api.get("/health"))["status"] == "degraded", 15)
        wait_until(lambda: not files_hold(server, WORD))
        assert bytes_written(server) < BALLAST_BYTES / 2
    with run_server(tmp_path) as server:
        wait_until(lambda: bytes_written(server) > BALLAST_BYTES)
        assert ok(Api.at(server.url).get("/health")) == {"status": "ok"}


@pytest.mark.slow
def test_erased_users_id_leaves_the_files_and_their_token_still_works(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        user = api.mint(memory_store=STORE_NAME, scope="user-qzxj")
        for text in ("one", "two"):
            ok(user.post(ENTRIES, path="/memories/a", contents=text, overwrite=True))
        assert [token["scope"] for token in ok(api.get(TOKENS))["tokens"]] == ["user-qzxj"]
        ok(api.delete(f"{STORE}/scopes", scope="user-qzxj"))
        [token] = ok(api.get(TOKENS))["tokens"]
        assert (token.get("scope"), token.get("scope_erased")) == (None, True)
        wait_until(lambda: not files_hold(server, "user-qzxj"), 90, pause=0.5)
        assert ok(user.post(ENTRIES, path="/memories/a"))["scope"] == "user-qzxj"
        assert user.get(ENTRIES, scope="ann").status_code == 403


def test_clean_stop_leaves_every_write_in_the_main_file(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        time.sleep(1.5)
        api.save("/memories/last")
    assert sorted(file.name for file in server.data.glob("*.db*")) == ["index.db", "memhold.db"]
    shutil.copy(server.data / "memhold.db", tmp_path / "alone.db")
    assert rows(tmp_path / "alone.db") == rows(server.data / "memhold.db") > 0


def cut_in_half(file):
    os.truncate(file, file.stat().st_size // 2)


def garble_last_pages(file):
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff"))


@pytest.mark.parametrize("damage", [Path.unlink, cut_in_half, garble_last_pages])
def test_index_file_is_rebuilt_unasked(tmp_path, damage):
    with run_server(tmp_path) as server:
        start(server)
        wait_until_indexed(server)
    damage(server.data / "index.db")
    with run_server(tmp_path) as server:
        wait_until(lambda: "are indexed again" in server.log.read_text(), 15)
        assert search(Api.at(server.url)) == ["/memories/a"]


def test_index_file_deleted_under_the_server_comes_back(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        wait_until_indexed(server)
        (server.data / "index.db").unlink()
        wait_until(lambda: search(api) != [] and "are indexed again" in server.log.read_text(), 15)
        assert search(api) == ["/memories/a"]


@pytest.mark.parametrize("damage", [Path.unlink, cut_in_half, lambda file: os.truncate(file, 0)])
def test_damaged_main_file_is_named(tmp_path, damage):
    with run_server(tmp_path) as server:
        start(server)
        wait_until_indexed(server)
    damage(server.data / "memhold.db")
    with pytest.raises(AssertionError, match=r"memhold: .*memhold\.db is"), run_server(tmp_path):
        pass


@linux_only
def test_health_fails_while_nothing_can_be_written(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, limits[1]))
        wait_until(lambda: "disk is full" in api.get("/health").text, 10)
        assert api.get("/health").status_code == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        wait_until(lambda: api.get("/health").json() == {"status": "ok"}, 20)


def test_health_fails_when_the_folder_takes_no_new_file(tmp_path):
    """Moving it away stands in for a read-only folder, which does not stop root."""
    with run_server(tmp_path) as server:
        server.data.rename(tmp_path / "moved")
        wait_until(lambda: Api.at(server.url).get("/health").status_code == 503, 10)


def test_health_names_an_indexer_that_keeps_failing(tmp_path):
    with run_server(tmp_path) as server, closing(sqlite3.connect(server.data / "index.db")) as index:
        index.execute("CREATE TRIGGER refuse BEFORE INSERT ON rows BEGIN SELECT RAISE(ABORT, 'no'); END")
        api = start(server)
        wait_until(lambda: "indexer" in str(ok(api.get("/health")).get("problems")), 15)
        index.execute("DROP TRIGGER refuse")
        wait_until(lambda: ok(api.get("/health")) == {"status": "ok"}, 20)


def test_backup_of_a_running_server_opens_whole_and_replaces_nothing(tmp_path):
    copy = tmp_path / "copy" / "data"
    with run_server(tmp_path) as server:
        api = start(server)
        token = ok(api.post(TOKENS))["token"]
        Command()("backup", "--data", str(server.data), str(copy))
        api.save("/memories/later", "tea")
        assert "not an empty" in Command().failure("backup", "--data", str(server.data), str(copy), exit_code=1)
    assert (copy / "memhold.db").stat().st_mode & 0o777 == 0o600
    with run_server(tmp_path / "copy") as server:
        assert search(Api.at(server.url, token)) == ["/memories/a"]


def test_backup_that_is_put_back_in_place_gets_a_new_index(tmp_path):
    with run_server(tmp_path) as server:
        api = start(server)
        Command()("backup", "--data", str(server.data), str(tmp_path / "copy"))
        ok(api.delete(ENTRIES, scope="ann", path="/memories/a"))
        wait_until_indexed(server)
    shutil.copy(tmp_path / "copy" / "memhold.db", server.data)
    with run_server(tmp_path) as server:
        assert search(Api.at(server.url)) == ["/memories/a"]


def test_emptied_main_file_is_refused_though_nothing_was_indexed(tmp_path):
    backend = open_embedded(tmp_path, Settings())
    backend.table.close()
    backend.index.close()
    (tmp_path / "memhold.db").write_bytes(b"")
    with pytest.raises(Damaged, match=r"memhold\.db is missing or empty"):
        open_embedded(tmp_path, Settings())
