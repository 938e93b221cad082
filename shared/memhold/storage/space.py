"""Where one scope's rows live."""

from enum import StrEnum
from typing import Self

import msgspec

_MESSAGES = "~m"


class Section(StrEnum):
    """A space's partitions in the main table, beside its entries. Erasing a scope empties them all."""

    PENDING = "pending"
    HISTORY = "history"
    TRASH = "trash"
    DEPARTURES = "departures"
    BLOBS = "blobs"
    REQUESTS = "requests"
    BLOCKS = "blocks"
    BLOCK_LOOKUPS = "block-lookups"
    LOGS = "logs"


class Space(msgspec.Struct, frozen=True, array_like=True):
    """One generation of one scope of one store. An erase ends the generation, and the next write starts another."""

    store_id: str
    scope: str
    generation: str

    @property
    def id(self) -> str:
        # Unambiguous whatever the scope holds, since the parts on either side hold no `#`.
        return f"{self.store_id}#{self.scope}#{self.generation}"

    @property
    def for_messages(self) -> Self:
        """Where the index and the markers of the space's messages are kept, apart from those of its entries."""
        return type(self)(self.store_id, self.scope, self.generation + _MESSAGES)

    @property
    def is_for_messages(self) -> bool:
        return self.generation.endswith(_MESSAGES)

    @property
    def whole(self) -> Self:
        """The reverse of `for_messages`."""
        return type(self)(self.store_id, self.scope, self.generation.removesuffix(_MESSAGES))

    @property
    def indexed(self) -> tuple[Self, Self]:
        """One for each of its two indexes."""
        return self, self.for_messages

    def partition(self, section: str) -> str:
        return f"{section}#{self.id}"

    @classmethod
    def from_id(cls, space_id: str) -> Self:
        store_id, _, rest = space_id.partition("#")
        scope, _, generation = rest.rpartition("#")
        return cls(store_id, scope, generation)
