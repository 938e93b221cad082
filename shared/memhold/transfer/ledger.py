"""What imports have done to a log, so that the next one can tell its own earlier work from the store's.

Its rows lie among the log's, and are purged with them:

    LOG#import          the ledger
    LOG#import#NUMBER   an import deleted this item, so a later one may bring it back
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from memhold.backend import Backend
from memhold.itemlog.records import Log, log_range
from memhold.itemlog.writing import Append, NewItem
from memhold.scopes.space import Space
from memhold.table import codec
from memhold.table.base import ABSENT, Key, Put, Row, Table, Write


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
        row = table.get(_key(space, log))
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
        return Put(Row(_key(space, log), codec.encode(Ledger(exported_at, self.label, runs))), self.stamp)


class AppendWith(Append):
    """An append whose transaction holds one more write."""

    def __init__(self, backend: Backend, items: Sequence[NewItem], also: Write) -> None:
        super().__init__(backend, items)
        self._also = also

    def commit(self, space: Space, log: Log, writes: Sequence[Write], *, ids_checked: bool = False) -> None:
        super().commit(space, log, [*writes, self._also], ids_checked=ids_checked)


def label_of(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=8).digest()


def note_withdrawal(space: Space, log: Log, number: int) -> Put:
    return Put(Row(_key(space, log, f"#{number}"), codec.encode(None)))


def withdrawn(table: Table, space: Space, log: Log, numbers: Iterable[int]) -> set[int]:
    """Return those of these deleted items that an import deleted."""
    keys = {_key(space, log, f"#{number}"): number for number in numbers}
    return {keys[key] for key in table.get_many(keys)} if keys else set()


def _key(space: Space, log: Log, rest: str = "") -> Key:
    partition, prefix = log_range(space, log)
    return Key(partition, f"{prefix}import{rest}")
