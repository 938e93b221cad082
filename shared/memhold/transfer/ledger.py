"""What imports have done to a log, so that the next one can tell its own earlier work from the store's."""

import hashlib
from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec.structs import replace

from memhold.storage.itemlog.records import Log
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Put, Row, Table
from memhold.transfer.keys import ledger_key, withdrawal_key


class Ledger(msgspec.Struct, frozen=True, array_like=True):
    # Of the export that last changed the log.
    exported_at: int = 0
    # A digest of the owner's metadata or block name, as an import last left it.
    label: bytes | None = None
    # The numbers that imports appended, as runs from a start up to a stop.
    runs: tuple[tuple[int, int], ...] = ()
    # The row's, once it has been read.
    stamp: str | None = ABSENT

    @classmethod
    def read(cls, table: Table, space: Space, log: Log) -> Self:
        row = table.get(ledger_key(space, log.id))
        return replace(codec.decode(row.data, cls), stamp=row.stamp) if row else cls()

    def holds(self, number: int) -> bool:
        return any(start <= number < stop for start, stop in self.runs)

    def holds_all(self, log: Log) -> bool:
        return self.stamp is not ABSENT and sum(stop - start for start, stop in self.runs) == log.length

    def put(self, space: Space, log: Log, exported_at: int, *, added: int = 0) -> Put:
        """Return the write for a transaction that appends `added` items to `log`."""
        runs = self.runs
        if added and runs and runs[-1][1] == log.length:
            runs = (*runs[:-1], (runs[-1][0], log.length + added))
        elif added:
            runs = (*runs, (log.length, log.length + added))
        return Put(Row(ledger_key(space, log.id), codec.encode(Ledger(exported_at, self.label, runs))), self.stamp)


def label_of(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=8).digest()


def note_withdrawal(space: Space, log: Log, number: int) -> Put:
    return Put(Row(withdrawal_key(space, log.id, number), codec.encode(None)))


def withdrawn(table: Table, space: Space, log: Log, numbers: Iterable[int]) -> set[int]:
    """Return those of these deleted items that an import deleted."""
    keys = {withdrawal_key(space, log.id, number): number for number in numbers}
    return {keys[key] for key in table.get_many(keys)} if keys else set()
