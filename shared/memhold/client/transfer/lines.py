"""The lines of an export file. docs/export-import.md describes them."""

from typing import Any, Literal

from memhold.tenancy.models import StoreSettings
from memhold.transfer import models
from memhold.wire.fields import Count, Model, StrictModel, Time

FORMAT = "memhold-export"
FORMAT_VERSION = 1


class ExportedStore(StoreSettings, StrictModel):
    name: str


class Header(StrictModel):
    format: Literal["memhold-export"]
    version: Literal[1]
    # Taken before anything is read.
    exported_at: models.WriteTime
    store: ExportedStore


class ItemLine(StrictModel):
    conversation_id: models.ObjectId
    item: dict[str, Any]
    event_time: Time | None = None


class End(StrictModel):
    lines: Count


LINE_TYPES: dict[str, type[Model]] = {
    "header": Header,
    "entry": models.ImportedEntry,
    "deleted_entry": models.DeletedEntry,
    "conversation": models.ImportedConversation,
    "item": ItemLine,
    "block_record": models.ImportedBlockRecord,
    "message": models.ImportedMessage,
    "end": End,
}
