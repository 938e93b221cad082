"""Requests and replies of the import routes. The file's lines are the same models, so they share their rules."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from memhold.blocks.models import Content, Role
from memhold.conversations.models import OBJECT_ID, Metadata
from memhold.entries.edits import Contents
from memhold.entries.models import NewEntry
from memhold.wire.fields import Count, Id, Model, StrictModel, Time

MAX_RECORDS = 1000
# Together they hold any item that a reply can.
MAX_PARTS, PART_BYTES = 24, 300_000


def _leaves_room(time: datetime) -> datetime:
    # Later writes count on from this time, and must stay in the calendar.
    if time >= datetime(9000, 1, 1, tzinfo=UTC):
        raise ValueError("must lie before the year 9000")
    return time


WriteTime = Annotated[Time, AfterValidator(_leaves_room)]
ObjectId = Annotated[str, Field(pattern=f"^{OBJECT_ID.pattern}$")]
Version = Annotated[Count, Field(ge=1, le=10**15)]


class Outcome(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    # The store differs from the import, and was left as it is.
    KEPT = "kept"
    # The same, because a later export has been imported.
    OLDER = "older"
    DELETED = "deleted"
    EXPIRED = "expired"


class ImportedEntry(NewEntry):
    scope: Id
    contents: Contents
    version: Version | None = None
    create_time: WriteTime | None = None
    update_time: WriteTime
    delete_time: WriteTime | None = Field(None, description="With this, the entry goes into the trash.")


class DeletedEntry(ImportedEntry):
    delete_time: WriteTime


class ImportedConversation(StrictModel):
    scope: Id
    scope_kind: Id | None = None
    id: ObjectId
    external_id: Id | None = None
    metadata: Metadata
    create_time: WriteTime
    update_time: WriteTime | None = Field(None, description="The export's time, where the source does not tell.")


class ImportedBlockRecord(StrictModel):
    scope: Id
    workflow_id: Id
    conversation_id: Id
    block_id: Id
    block_name: Id | None = None
    create_time: WriteTime
    update_time: WriteTime


class ImportedMessage(StrictModel):
    role: Role
    content: Content
    event_time: Time | None = None


class _Import(StrictModel):
    overwrite: bool = Field(False, description="Apply the import even where the store has changes of its own.")


class ImportEntries(_Import):
    entries: list[ImportedEntry] = Field(max_length=MAX_RECORDS)


class ImportedEntries(Model):
    outcomes: list[Outcome] = Field(description="In order. If time ran out there are fewer: send the rest again.")


class ImportPart(StrictModel):
    scope: Id
    upload_id: ObjectId
    number: Annotated[Count, Field(lt=MAX_PARTS)]
    data: str = Field(max_length=PART_BYTES // 3 * 4, description="A piece of the item's JSON, in base64.")


class Upload(StrictModel):
    upload_id: ObjectId
    parts: Annotated[Count, Field(ge=1, le=MAX_PARTS)]


class ImportLog(_Import):
    """One stretch of a history. The stretches are sent in order, each with the `cursor` of the reply before."""

    exported_at: WriteTime
    cursor: str | None = Field(None, description="Left out of the first request.")
    last: bool = Field(False, description="Whether the history ends with this stretch.")


class ImportConversation(ImportLog):
    conversation: ImportedConversation
    items: list[dict[str, Any]] = Field([], max_length=MAX_RECORDS)
    event_times: list[Time | None] = Field([], max_length=MAX_RECORDS, description="Of the items, in their order.")
    upload: Upload | None = Field(None, description="In place of `items`: one item that was sent in parts.")


class ImportBlockRecord(ImportLog):
    record: ImportedBlockRecord
    messages: list[ImportedMessage] = Field([], max_length=MAX_RECORDS)


class ImportedLog(Model):
    outcome: Outcome = Field(description="Of the conversation or the record itself, apart from its history.")
    remark: str | None = Field(None, description="What of it was kept, and why.")
    counts: dict[Outcome, int] = Field(description="Of its items or messages.")
    taken: int = Field(description="How many of those sent were dealt with.")
    done: bool = Field(description="False if time ran out: send the rest again, even if that is none.")
    cursor: str | None = Field(None, description="Left out if there is no use in sending more of this history.")
