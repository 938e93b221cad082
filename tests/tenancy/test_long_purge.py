import sqlite3
from contextlib import closing

from memhold.entries.keys import entry_key
from memhold.entries.records import StoredEntry
from memhold.runtime.backends import open_embedded
from memhold.runtime.wiring import Services
from memhold.runtime.worker import Worker
from memhold.settings import Settings
from memhold.storage.table.base import Row
from tests.support.api import STORE, Api, ok
from tests.support.processes import run_server, wait_until

ROWS = 100_000


def test_purge_of_100_000_rows_survives_being_killed(tmp_path):
    def rows_left():
        with closing(sqlite3.connect(tmp_path / "data/memhold.db")) as database:
            return database.execute("SELECT count(*) FROM rows WHERE pk = ?", [space.id]).fetchone()[0]

    with run_server(tmp_path) as server:
        api = Api.at(server.url)
        api.create_store()
        api.save("/memories/first")
        api.save("/memories/kept", scope="bob")
        backend = open_embedded(server.data, Settings())
        [space] = [space for space in Worker(Services(backend)).spaces() if space.scope == "ann"]
        data = StoredEntry(id="x", contents="note " * 40, created_at=0, updated_at=0, updated_by="admin").encode()
        backend.table.write_many(put=[Row(entry_key(space, f"/memories/{number}"), data) for number in range(ROWS)])
        backend.table.close()
        backend.index.close()

        ok(api.delete(f"{STORE}/scopes", scope="ann"))
        wait_until(lambda: rows_left() < ROWS, pause=0)
        server.process.kill()
        server.process.wait()
    assert 0 < rows_left() < ROWS

    with run_server(tmp_path) as server:
        api = Api.at(server.url)
        assert api.paths() == []
        wait_until(lambda: rows_left() == 0)
        assert api.paths("bob") == ["/memories/kept"]
