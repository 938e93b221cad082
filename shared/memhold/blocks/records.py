"""Block memory's stored form. The parts of a key are joined by a control character, which no id holds.

BLOCKS          workflow, conversation, block       a record
BLOCK_LOOKUPS   "in", workflow, block, conversation the same records, by block
                "name", workflow, block             a block's name
                "named", workflow, name, block      the same blocks, by name
"""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from memhold.itemlog.records import Log
from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import ABSENT, Key, Row

SEPARATOR = "\x1f"


class RecordId(NamedTuple):
    workflow: str
    conversation: str
    block: str


class Record(msgspec.Struct, frozen=True, array_like=True):
    id: RecordId
    store_name: str
    log: Log
    # The number of the first system message, which `lastMessages` returns however old it is.
    first_system: int | None = None
    # The row's, once it has been read.
    stamp: str | None = ABSENT


class BlockName(NamedTuple):
    text: str
    stamp: str


def record_key(space: Space, *parts: str) -> Key:
    """With an empty last part, the sort key is the prefix of the keys that share the other parts."""
    return Key(space.partition(Section.BLOCKS), SEPARATOR.join(parts))


def by_block_key(space: Space, record_id: RecordId) -> Key:
    return _lookup_key(space, "in", record_id.workflow, record_id.block, record_id.conversation)


def name_key(space: Space, workflow: str, block: str) -> Key:
    return _lookup_key(space, "name", workflow, block)


def by_name_key(space: Space, workflow: str, name: str, block: str) -> Key:
    return _lookup_key(space, "named", workflow, name, block)


def to_record(row: Row) -> Record:
    return replace(codec.decode(row.data, Record), stamp=row.stamp)


def to_name(row: Row) -> BlockName:
    return BlockName(codec.decode(row.data, str), row.stamp)


def _lookup_key(space: Space, *parts: str) -> Key:
    # A partition of their own, so that a bulk delete has twice one partition's write rate.
    return Key(space.partition(Section.BLOCK_LOOKUPS), SEPARATOR.join(parts))
