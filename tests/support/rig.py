"""The whole product in one process, with a clock and a worker that the test drives."""

import sqlite3
import zlib
from contextlib import closing, suppress

from starlette.testclient import TestClient

from memhold.runtime.serving import local_app
from memhold.runtime.wiring import Services
from memhold.runtime.worker import Worker
from memhold.runtime.worker_thread import open_feed
from memhold.settings import SETTLE_SECONDS
from memhold.storage.backend import now_ms
from memhold.storage.table.dynamodb import to_row
from memhold.storage.table.sqlite import SqliteTable
from tests.support.api import Api


class Clock:
    """The real time, plus what the test has skipped."""

    def __init__(self):
        self.skipped_ms = 0

    def __call__(self):
        return now_ms() + self.skipped_ms

    def skip(self, seconds):
        self.skipped_ms += int(seconds * 1000)


class Rig:
    """`raw` is the backend under any wrappers that `backend` puts around its tables. Use it in a `with`."""

    def __init__(self, backend, raw=None):
        self.backend = backend
        self.raw = raw or backend
        self.clock = backend.clock
        self.services = Services(backend)
        self.worker = Worker(self.services)
        self.feed = open_feed(self.raw)
        self.api = Api(TestClient(local_app(self.services)))

    def __enter__(self):
        self.api.http.__enter__()
        return self

    def __exit__(self, *error):
        self.api.http.__exit__(*error)

    def take_changes(self):
        """Return the stream's new records, without handling them."""
        changes = []
        while more := self.feed.read():
            changes += more
            self.feed.acknowledge()
        self.feed.acknowledge()
        return changes

    def drain(self):
        """Let the stream and the jobs that are due run until nothing is left."""
        failures = self.worker.jobs.failed
        while True:
            if isinstance(self.raw.table, SqliteTable):
                while self.raw.table.expire(self.clock() // 1000):
                    pass
            changes = self.take_changes()
            assert self.worker.handle(changes) == []
            started = self.worker.sweep(60)
            assert self.worker.jobs.failed == failures
            if not changes and not started:
                return

    def settle(self):
        """Let a day pass, with the purges' repeats and the sweeper's work."""
        self.drain()
        for seconds in (60, SETTLE_SECONDS, SETTLE_SECONDS, 24 * 3600, SETTLE_SECONDS):
            self.clock.skip(seconds)
            self.drain()

    def all_rows(self):
        """Return (partition, sort, data) for every row of both tables."""
        return every_row(self.raw.table) + every_row(self.raw.index)

    def rows_holding(self, text):
        needle = text.encode()
        return [(pk, sk) for pk, sk, data in self.all_rows() if needle in pk.encode() + sk.encode() + _unpacked(data)]


def _unpacked(data):
    """Add what a row holds compressed, as the index's rows do, just behind their header."""
    for start in range(8):
        with suppress(zlib.error):
            data += zlib.decompressobj().decompress(data[start:])
    return data


def every_row(table):
    if isinstance(table, SqliteTable):
        with closing(sqlite3.connect(table.path)) as database:
            return database.execute("SELECT pk, sk, data FROM rows ORDER BY pk, sk").fetchall()
    pages = table.client.get_paginator("scan").paginate(TableName=table.name)
    return sorted((*row.key, row.data) for page in pages for row in map(to_row, page["Items"]))
