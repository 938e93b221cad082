"""Counting round trips and capacity units by AWS's published rules. The emulators report them wrongly."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

from memhold.storage.backend import Backend
from memhold.storage.table.base import Put, Table
from memhold.storage.table.limits import row_size

# What the DynamoDB adapter sends at once: 16 batches of 100 keys, or of 25 writes.
_KEYS_PER_TRIP, _WRITES_PER_TRIP = 1600, 400


class Chain:
    """The longest chain of round trips in which each waits for the one before.

    It stands in for a thread pool, and runs the work at once. That work's trips follow those made before `submit`, and
    hold up only the caller who asks for its result.
    """

    def __init__(self):
        self.length = 0

    def submit(self, work, *arguments):
        before = self.length
        value = work(*arguments)
        after, self.length = self.length, before

        def result():
            self.length = max(self.length, after)
            return value

        return SimpleNamespace(result=result)


@dataclass
class Usage:
    round_trips: int = 0
    read_units: float = 0
    write_units: int = 0

    def __post_init__(self):
        self.chain = Chain()

    def count_trips(self, count):
        self.round_trips += count
        self.chain.length += count

    def reset(self):
        self.round_trips = self.read_units = self.write_units = self.chain.length = 0


class MeteredTable(Table):
    """Counts each call as a round trip of its own, so calls made in parallel are counted too high, never too low."""

    def __init__(self, table, usage):
        self._table = table
        self._usage = usage

    def get_many(self, keys):
        keys = set(keys)
        rows = self._table.get_many(keys)
        self._usage.count_trips(math.ceil(len(keys) / _KEYS_PER_TRIP))
        # Strongly consistent: a unit for each 4 KB of each row, and one for a miss.
        self._usage.read_units += sum(_units(row_size(rows[key]) if key in rows else 0, 4096) for key in keys)
        return rows

    def get_many_lagging(self, keys, *, fresh=()):
        rows = self._table.get_many_lagging(keys, fresh=fresh)
        self._usage.count_trips(math.ceil((len(keys) + len(fresh)) / _KEYS_PER_TRIP))
        # Eventually consistent reads cost half.
        for key, share in (dict.fromkeys(keys, 0.5) | dict.fromkeys(fresh, 1)).items():
            self._usage.read_units += share * _units(row_size(rows[key]) if key in rows else 0, 4096)
        return rows

    def query(self, partition, **options):
        page = self._table.query(partition, **options)
        self._usage.count_trips(1)
        self._usage.read_units += _units(sum(map(row_size, page.rows)), 4096)
        return page

    def transact(self, writes):
        self._usage.count_trips(1)
        new_rows = [write.row for write in writes if isinstance(write, Put)]
        # Twice the units, even if it is cancelled. A condition check is billed as a write.
        self._usage.write_units += 2 * self._write_units(new_rows, [w.key for w in writes if not isinstance(w, Put)])
        self._table.transact(writes)

    def write_many(self, *, put=(), delete=()):
        self._usage.count_trips(math.ceil((len(put) + len(delete)) / _WRITES_PER_TRIP))
        self._usage.write_units += self._write_units(put, delete)
        self._table.write_many(put=put, delete=delete)

    def _write_units(self, rows, other_keys):
        """A write costs a unit for each 1 KB of the larger of the old row and the new."""
        sizes = {row.key: row_size(row) for row in rows} | dict.fromkeys(other_keys, 0)
        old = self._table.get_many(sizes)
        return sum(_units(max(size, row_size(old[key]) if key in old else 0), 1024) for key, size in sizes.items())


def metered(backend, settings=None):
    """Return a backend on the same tables, with caches of its own, and the `Usage` that it adds to."""
    usage = Usage()
    tables = MeteredTable(backend.table, usage), MeteredTable(backend.index, usage)
    return Backend(*tables, settings or backend.settings, backend.clock), usage


def forget_callers(backend):
    """The dearest case: the leases have expired."""
    backend.leases.forget()


def _units(size, unit):
    return max(1, math.ceil(size / unit))
