"""One narrow storage interface, in DynamoDB's terms. All logic is written once above it.

TableError
  Conflict        a condition failed, or another transaction held a row    nothing written
  Throttled       the database asks for a slower pace                      no transaction written
  Unavailable     the database cannot be reached                           no transaction written
    Damaged       its file is missing or corrupt
  StorageFull     the disk is full                                         no transaction written
  OutcomeUnknown  a transaction was sent, and its reply never came
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from memhold.logs import PlainError


class TableError(PlainError):
    pass


class Conflict(TableError):
    pass


class Throttled(TableError):
    pass


class Unavailable(TableError):
    pass


class Damaged(Unavailable):
    pass


class StorageFull(TableError):
    pass


class OutcomeUnknown(TableError):
    pass


# After one of these a request has written nothing, unless an earlier transaction of its own went through.
REFUSALS = (Conflict, Throttled, Unavailable, StorageFull)


def new_id() -> str:
    """Return 16 URL-safe characters that no other call returns."""
    return secrets.token_urlsafe(12)


class Key(NamedTuple):
    partition: str
    sort: str


@dataclass(slots=True)
class Row:
    """One binary value: botocore parses that three times faster than a row of attributes."""

    key: Key
    data: bytes
    # Unique to this write, so a condition on it holds only while nobody has rewritten the row.
    stamp: str = field(default_factory=new_id)
    # Epoch seconds. The table removes the row some time after, maybe days, so readers check expiry themselves.
    ttl: int | None = None


# What a write expects to find: a stamp, or one of these two.
ABSENT = None
ANYTHING = "*"


@dataclass(slots=True)
class Put:
    row: Row
    expect: str | None = ANYTHING
    # Whether this removes text that a user has deleted. See `Table.erase`.
    erases: bool = False

    @property
    def key(self) -> Key:
        return self.row.key


@dataclass(slots=True)
class Delete:
    key: Key
    expect: str | None = ANYTHING
    erases: bool = False


@dataclass(slots=True)
class Check:
    key: Key
    expect: str | None


Write = Put | Delete | Check


class Page(NamedTuple):
    rows: list[Row]
    # The sort key to go on after. A page may be short, even empty, and the last full page may still have one.
    resume_after: str | None


class Table(ABC):
    """Every read is strongly consistent, but `get_many` and `query` can see half of a transaction."""

    @abstractmethod
    def get_many(self, keys: Iterable[Key]) -> dict[Key, Row]:
        """Read any number of rows. Missing ones are left out."""

    @abstractmethod
    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> Page:
        """Read up to 1 MB of one partition, in the order of the sort keys' UTF-8. `after` starts with `prefix`."""

    @abstractmethod
    def transact(self, writes: Sequence[Write]) -> None:
        """Apply all of the writes exactly once, or none. Costs twice as much as `write_many`."""

    @abstractmethod
    def write_many(self, *, put: Sequence[Row] = (), delete: Sequence[Key] = ()) -> None:
        """Write any number of distinct rows, with no condition and in no order. An error may leave some written."""

    def erase(self, keys: Sequence[Key] = ()) -> None:
        """Delete rows that hold deleted text. SQLite then rewrites its file, so no deleted row leaves a trace."""
        self.write_many(delete=keys)

    def get(self, key: Key) -> Row | None:
        return self.get_many([key]).get(key)

    def get_many_lagging(self, keys: Sequence[Key], *, fresh: Sequence[Key] = ()) -> dict[Key, Row]:
        """Read at half the price, maybe missing the last second's writes. `fresh` rows ride along, and never lag."""
        return self.get_many([*keys, *fresh])

    def rows(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        reverse: bool = False,
        batch: int | None = None,
    ) -> Iterator[Row]:
        """Walk a range lazily, `batch` rows a request."""
        while True:
            rows, after = self.query(partition, prefix=prefix, after=after, reverse=reverse, limit=batch)
            yield from rows
            if after is None:
                return


class Change(NamedTuple):
    """A stream record. Records come late, twice, and unordered across rows."""

    key: Key
    # The row as it was, if its TTL removed it. Otherwise the row at `key` was written.
    expired: Row | None = None


class ChangeFeed(Protocol):
    def read(self) -> list[Change]:
        """Return some changes that are not yet acknowledged, without waiting."""

    def acknowledge(self) -> None:
        """Move past the changes that `read` last returned."""
