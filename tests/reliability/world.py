"""A small deployment that holds every kind of data, and that can be put back as it was after each experiment."""

import sqlite3
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from memhold.entries.keys import is_entry_key
from memhold.runtime.backends import open_embedded
from memhold.search.index.keys import SEGMENTS, segment_of
from memhold.search.index.manifest import Manifest
from memhold.settings import Settings
from memhold.storage.backend import Backend
from memhold.storage.keys import marked_space
from memhold.storage.table import codec
from memhold.storage.table.base import Key, Row
from tests.reliability.contents import fill
from tests.reliability.faults import TappedTable
from tests.reliability.inline import InlineRig
from tests.reliability.view import differences, look
from tests.support.processes import ADMIN_TOKEN

# AWS's schedule for purges. With no leases, each read of the gate is a storage call that can fail.
SETTINGS = Settings(admin_token=ADMIN_TOKEN, lease_seconds=0)


class StillClock:
    """Moves only when told to, so that the same requests always leave the same times."""

    def __init__(self):
        # In 2100, so that nothing written under it expires by a real clock.
        self.ms = 4_102_444_800_000

    def __call__(self):
        return self.ms

    def skip(self, seconds):
        self.ms += int(seconds * 1000)


def open_scratch(folder):
    """Embedded tables that do not wait for the disk, for tests in which no process dies."""
    backend = open_embedded(folder, SETTINGS)
    for table in (backend.table, backend.index):
        with table._connections.borrow() as database:
            database.execute("PRAGMA synchronous = OFF")
    return backend


@dataclass
class Outcome:
    """What callers see now, what they see once the worker has had a day, and what the tables then hold."""

    now: dict
    later: dict
    census: Counter


def assert_same(found, wanted, where):
    assert differences(found.now, wanted.now) == {}, where
    assert differences(found.later, wanted.later) == {}, f"a day after {where}"
    assert differences(found.census, wanted.census) == {}, f"rows, a day after {where}"


class World:
    def __init__(self, folder):
        backend = open_scratch(folder)
        self.raw = Backend(backend.table, backend.index, SETTINGS, StillClock())
        with self.process() as rig:
            self.names = fill(rig)
            self._feed_reader = rig
        self._seeded, self._seeded_at = self.rows(), self.raw.clock()
        self.reset()

    @cached_property
    def untouched(self):
        self.reset()
        return self.outcome()

    @contextmanager
    def process(self, tap=None):
        """Yield a new server with caches of its own. Its storage calls pass through `tap`."""
        tables = [TappedTable(table, tap) if tap else table for table in (self.raw.table, self.raw.index)]
        with InlineRig(Backend(*tables, SETTINGS, self.raw.clock), self.raw) as rig:
            yield rig

    def send(self, request, tap=None):
        with self.process(tap) as rig:
            return request.send(rig.api, self.names)

    def rows(self):
        return stored_rows(self.raw.table), stored_rows(self.raw.index)

    def is_untouched(self):
        return self.rows() == self._seeded

    def shape(self):
        """Describe what has changed without its random parts: the keys of old rows, and the sizes of new ones."""
        return frozenset(
            Counter(
                (key if key in seeded else _kind(key), key in rows and len(rows[key].data))
                for seeded, rows in zip(self._seeded, self.rows(), strict=True)
                for key in {*seeded, *rows}
                if seeded.get(key) != rows.get(key)
            ).items()
        )

    def reset(self):
        for table, wanted, found in zip((self.raw.table, self.raw.index), self._seeded, self.rows(), strict=True):
            changed = [row for key, row in wanted.items() if found.get(key) != row]
            table.write_many(put=changed, delete=list(found.keys() - wanted.keys()))
        self._feed_reader.take_changes()
        # Written again, so that the stream holds their records.
        self.raw.table.write_many(put=[row for key, row in self._seeded[0].items() if marked_space(key)])
        self.raw.clock.ms = self._seeded_at

    def look(self):
        with self.process() as rig:
            return look(rig.api, self.names)

    def outcome(self):
        with self.process() as rig:
            now = look(rig.api, self.names)
            rig.settle()
            return Outcome(now, look(rig.api, self.names), self.census())

    def census(self):
        """Count the rows of each kind. A leak shows as one too many, and a loss as one too few."""
        rows, index = self.rows()
        kinds = Counter(map(_kind, rows))
        # A scope and a principal register before their first write, which may then fail.
        del kinds["scopes"], kinds["principal"]
        manifests = {key.partition: row for key, row in index.items() if not key.sort.startswith(SEGMENTS)}
        listed = {info.id for row in manifests.values() for info in codec.decode(row.data, Manifest).segments}
        stored = {segment_of(key) for key in index if key.sort.startswith(SEGMENTS)}
        return kinds + Counter({"indexes": len(manifests), "stray or missing segments": len(listed ^ stored)})


def _kind(key):
    return "entries" if is_entry_key(key) else key.partition.partition("#")[0]


def stored_rows(table):
    with closing(sqlite3.connect(table.path)) as database:
        found = database.execute("SELECT pk, sk, data, stamp, ttl FROM rows").fetchall()
    return {Key(partition, sort): Row(Key(partition, sort), *rest) for partition, sort, *rest in found}
