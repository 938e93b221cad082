"""The default embedded server, called as an app would call it: with a minted token and granted privileges."""

import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.connection import Connection
from benchmarks.corpus import Note
from memhold.entries.models import MAX_BATCH_ENTRIES
from tests.support.api import ENTRIES, STORE_NAME, TOKENS, Api, ok
from tests.support.processes import Server, run_server, wait_until

PRINCIPAL = "app"
TOP_K = 10

_UNFINISHED_WORK = """
SELECT 1 FROM changes UNION ALL SELECT 1 FROM rows WHERE pk GLOB 'pending#*'
UNION ALL SELECT 1 FROM rows WHERE pk GLOB 'jobs#*' AND CAST(sk AS INTEGER) <= ? LIMIT 1
"""


def mint_app_token(admin: Api) -> str:
    """Make the store. The grants are on its catalog, so the gate has the most to read."""
    admin.create_store()
    admin.grant(PRINCIPAL, "ALL_PRIVILEGES", on=f"catalog/{STORE_NAME.partition('.')[0]}")
    token: str = ok(admin.post(TOKENS, principal=PRINCIPAL))["token"]
    return token


class Embedded:
    def __init__(self, server: Server, token: str | None = None) -> None:
        """After a restart, pass the token from before it."""
        self.server = server
        self.token = token or mint_app_token(Api.at(server.url))
        self.http = self.connect()

    def headers(self, scope: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", "X-Memory-Store": STORE_NAME, "X-Memory-Scope": scope}

    def connect(self, scope: str | None = None) -> Connection:
        """With a scope, the connection is bound to it."""
        return Connection(self.server.url, self.headers(scope) if scope else {"Authorization": f"Bearer {self.token}"})

    def load(self, scope: str, notes: Sequence[Note]) -> None:
        self.http.reopen()
        for start in range(0, len(notes), MAX_BATCH_ENTRIES):
            batch = notes[start : start + MAX_BATCH_ENTRIES]
            self.http.send("POST", f"{ENTRIES}:batchCreate", scope=scope, entries=batch)
        self.settle()

    def create(self, scope: str, note: Note) -> None:
        self.http.send("POST", ENTRIES, scope=scope, **note)

    def search(self, scope: str, query: str) -> list[Any]:
        results: list[Any] = self.http.send("POST", f"{ENTRIES}:search", scope=scope, query=query, top_k=TOP_K)[
            "results"
        ]
        assert results, "a search found nothing, so its time would mean nothing"
        return results

    def settle(self) -> None:
        """Wait until the worker has nothing to do, so that it takes no core from whatever is timed next."""
        with closing(sqlite3.connect(f"{(self.server.data / 'memhold.db').as_uri()}?mode=ro", uri=True)) as database:
            wait_until(lambda: not database.execute(_UNFINISHED_WORK, [time.time() * 1000]).fetchall(), 600, 0.02)

    def command_environment(self) -> dict[str, str]:
        return os.environ | {"MEMHOLD_URL": self.server.url, "MEMHOLD_TOKEN": self.token}

    def peak_megabytes(self) -> float | None:
        """Only Linux tells."""
        status = Path(f"/proc/{self.server.process.pid}/status")
        return int(re.findall(r"VmHWM:\s+(\d+)", status.read_text())[0]) * 1024 / 1e6 if status.exists() else None


@contextmanager
def run_embedded(*options: str) -> Iterator[Embedded]:
    with tempfile.TemporaryDirectory() as folder, run_server(Path(folder), *options) as server:
        try:
            yield Embedded(server)
        except Exception as error:
            error.add_note(f"The server's log:\n{server.log.read_text()}")
            raise
