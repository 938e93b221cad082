"""A real `memhold serve` that is killed, runs out of disk, or shares its folder."""

import random
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from memhold.runtime.backends import open_embedded
from memhold.settings import Settings
from tests.reliability.depth import depth
from tests.reliability.traffic import new_clients, statuses, working
from tests.support.api import ENTRIES, STORES, TOKENS, Api, ok, refused
from tests.support.processes import ADMIN_TOKEN, run_server, wait_until
from tests.support.rig import Clock, Rig


def wait_for_replies(clients, count):
    wanted = statuses(clients).total() + count
    wait_until(lambda: statuses(clients).total() >= wanted, pause=0.005)


def sql(file, statement):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


def wait_until_indexed(server):
    wait_until(lambda: not sql(server.data / "memhold.db", "SELECT 1 FROM rows WHERE pk LIKE 'pending#%'"))


def test_kill_under_load_loses_no_acknowledged_write(tmp_path):
    moments, kills, clients = random.Random(9), depth(quick=3, long=20), None
    for restart in range(kills + 1):
        with run_server(tmp_path) as server:
            clients = clients or new_clients([server.url], 8)
            for client in clients:
                client.connect(server.url)
                client.check()
            if restart == kills:
                wait_until_indexed(server)
                break
            with working(clients):
                wait_for_replies(clients, moments.randrange(50, depth(quick=200, long=1000)))
                server.process.kill()
                server.process.wait()
    assert set(statuses(clients)) == {200, "no reply"}
    assert [sql(file, "PRAGMA integrity_check") for file in server.data.glob("*.db")] == [[("ok",)]] * 2
    print(f"{kills} kills; replies: {dict(statuses(clients))}")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process, as only Linux can")
def test_full_disk_is_a_clear_error_and_loses_nothing(tmp_path):
    """A limit on the size of the server's files stands in for the disk."""
    with run_server(tmp_path) as server:
        clients, api = new_clients([server.url], 4), Api.at(server.url)
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        largest = max(file.stat().st_size for file in server.data.iterdir())
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (largest + 500_000, unlimited[1]))
        with working(clients):
            wait_until(lambda: statuses(clients)[507] > 50)
        assert set(statuses(clients)) == {200, 507}
        batch = [{"path": f"/memories/{number}", "contents": "x" * 200_000} for number in range(10)]
        error = refused(api.post(f"{ENTRIES}:batchCreate", scope="ann", entries=batch), 507)
        assert "disk is full and nothing was written" in error["message"]
        for client in clients:
            client.check()

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert [client.write().status_code for client in clients] == [200] * 4
        wait_until_indexed(server)
        server.process.kill()
    with run_server(tmp_path) as server:
        assert Api.at(server.url).paths() == []
        for client in clients:
            client.connect(server.url)
            client.check()


def test_two_servers_on_one_folder_work_as_one(tmp_path):
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        servers = list(pool.map(stack.enter_context, [run_server(tmp_path), run_server(tmp_path)]))
        urls = [server.url for server in servers]
        clients = new_clients(urls, 8)
        with working(clients):
            wait_for_replies(clients, depth(quick=400, long=5000))
        assert set(statuses(clients)) == {200}
        for number, client in enumerate(clients):
            client.connect(urls[1 - number % 2])
            client.check()
        wait_until_indexed(servers[0])

        token = ok(Api.at(urls[0]).post(TOKENS))
        on_second = Api.at(urls[1], token["token"])
        ok(on_second.get(STORES, catalog_name="main", schema_name="default"))
        ok(Api.at(urls[0]).delete(f"{TOKENS}/{token['token_id']}"))
        refused(on_second.get(STORES, catalog_name="main", schema_name="default"), 401)
    assert ["ERROR" in server.log.read_text() for server in servers] == [False, False]


def test_text_that_was_purged_just_before_a_kill_leaves_the_files_after_the_restart(tmp_path):
    def files_hold_it():
        return any(b"zanzibar" in file.read_bytes() for file in (tmp_path / "data").glob("*.db*"))

    # This worker purges as a server's does, and is gone before it would have scrubbed.
    with Rig(open_embedded(tmp_path / "data", Settings(admin_token=ADMIN_TOKEN), Clock())) as rig:
        rig.api.create_store()
        rig.api.save("/memories/a", "zanzibar " * 1000)
        ok(rig.api.delete(ENTRIES, scope="ann", path="/memories/a", purge=True))
        rig.settle()
    assert files_hold_it()
    with run_server(tmp_path):
        wait_until(lambda: not files_hold_it(), 20)
