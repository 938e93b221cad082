"""The keys of block memory. The parts of a key are joined by a control character, which no id holds.

blocks#SPACE        workflow, conversation, block       a record
block-lookups#SPACE "in", workflow, block, conversation the same records, by block
                    "name", workflow, block             a block's name
                    "named", workflow, name, block      the same blocks, by name
"""

from typing import NamedTuple

from memhold.storage.space import Section, Space
from memhold.storage.table.base import Key

SEPARATOR = "\x1f"


class RecordId(NamedTuple):
    workflow: str
    conversation: str
    block: str


def record_key(space: Space, *parts: str) -> Key:
    """With an empty last part, the sort key is the prefix of the keys that share the other parts."""
    return Key(space.partition(Section.BLOCKS), SEPARATOR.join(parts))


def by_block_key(space: Space, record_id: RecordId) -> Key:
    return _lookup_key(space, "in", record_id.workflow, record_id.block, record_id.conversation)


def name_key(space: Space, workflow: str, block: str) -> Key:
    return _lookup_key(space, "name", workflow, block)


def by_name_key(space: Space, workflow: str, name: str, block: str) -> Key:
    return _lookup_key(space, "named", workflow, name, block)


def _lookup_key(space: Space, *parts: str) -> Key:
    # A partition of their own, so that a bulk delete has twice one partition's write rate.
    return Key(space.partition(Section.BLOCK_LOOKUPS), SEPARATOR.join(parts))
