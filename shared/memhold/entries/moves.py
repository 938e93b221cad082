"""Notes of the entries that were renamed or undeleted in the last day.

A move can carry an entry past a walk of its scope. With these notes, the repair does not take it for deleted, and an
export does not leave it out.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import Key, Put, Row, Table

_MOVED = "moved#"
_KEPT_SECONDS = 24 * 3600


class Move(NamedTuple):
    entry_id: str
    # None once the entry is in the trash.
    path: str | None


def move_key(space: Space, entry_id: str) -> Key:
    return Key(space.partition(Section.REQUESTS), _MOVED + entry_id)


def note_move(space: Space, move: Move, now_ms: int) -> Put:
    return Put(Row(move_key(space, move.entry_id), codec.encode(move.path), ttl=now_ms // 1000 + _KEPT_SECONDS))


def to_move(row: Row) -> Move:
    return Move(row.key.sort.removeprefix(_MOVED), codec.decode(row.data, str | None))  # type: ignore[arg-type]


def moves(table: Table, space: Space, *, after: str | None = None) -> Iterator[Move]:
    """Walk in the order of the entries' ids."""
    return map(to_move, table.rows(space.partition(Section.REQUESTS), prefix=_MOVED, after=after and _MOVED + after))
