"""The lines of an export file. docs/export-import.md describes them."""

from typing import Any, Literal

from memhold.fields import Count, Model, StrictModel
from memhold.stores.models import StoreSettings
from memhold.transfer.models import (
    DeletedEntry,
    ImportedBlockRecord,
    ImportedConversation,
    ImportedEntry,
    ImportedMessage,
    ObjectId,
    WriteTime,
)

FORMAT = "memhold-export"
FORMAT_VERSION = 1


class ExportedStore(StoreSettings, StrictModel):
    name: str


class Header(StrictModel):
    format: Literal["memhold-export"]
    version: Literal[1]
    # Taken before anything is read.
    exported_at: WriteTime
    store: ExportedStore


class ItemLine(StrictModel):
    conversation_id: ObjectId
    item: dict[str, Any]


class End(StrictModel):
    lines: Count


LINE_TYPES: dict[str, type[Model]] = {
    "header": Header,
    "entry": ImportedEntry,
    "deleted_entry": DeletedEntry,
    "conversation": ImportedConversation,
    "item": ItemLine,
    "block_record": ImportedBlockRecord,
    "message": ImportedMessage,
    "end": End,
}
