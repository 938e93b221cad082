"""Block memory's stored form."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from memhold.blocks.keys import RecordId
from memhold.storage.itemlog.records import Log
from memhold.storage.itemlog.said import Folder
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Row


class Record(msgspec.Struct, frozen=True, array_like=True):
    id: RecordId
    store_name: str
    log: Log
    # The number of the first system message, which `lastMessages` returns however old it is.
    first_system: int | None = None
    # The row's, once it has been read.
    stamp: str | None = ABSENT

    @property
    def folder(self) -> Folder:
        return Folder.of(self.log, *self.id)


class BlockName(NamedTuple):
    text: str
    stamp: str


def to_record(row: Row) -> Record:
    return replace(codec.decode(row.data, Record), stamp=row.stamp)


def to_name(row: Row) -> BlockName:
    return BlockName(codec.decode(row.data, str), row.stamp)
