"""Requests and replies about entries. A request's `scope` may be left out where the binding supplies it."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memhold.entries.edits import Contents, Insert, ReplaceAll, StrReplace
from memhold.entries.paths import Path, PathPrefix
from memhold.errors import InvalidParameter
from memhold.fields import (
    Description,
    Flag,
    Id,
    Model,
    OrDefault,
    PageSize,
    Positive,
    StrictModel,
    Time,
    fold_case,
)

# Each takes two of a transaction's 100 writes.
MAX_BATCH_ENTRIES = 40

ExpectedVersion = Annotated[
    Positive | None, Field(description="Refuse with ABORTED unless the entry has this version.")
]


class Entry(Model):
    path: str
    contents: str | None = Field(None, description="Left out of lists, and for a caller who cannot read it.")
    description: str | None = None
    scope: str
    memory_store_name: str
    has_contents: bool
    create_time: datetime
    update_time: datetime
    version: int
    expire_time: datetime | None = None
    updated_by: str | None = Field(None, description="In an entry's history only.")
    delete_time: datetime | None = Field(None, description="In the trash only.")


class _FromDatabricks(StrictModel):
    # Databricks' clients send these, and nothing is made of them.
    creation_reason: SkipJsonSchema[Any] = None
    creation_source: SkipJsonSchema[Any] = None


class NewEntry(_FromDatabricks):
    path: Path
    contents: Contents | None = None
    description: Description | None = None
    expire_time: Time | None = None


class CreateEntry(NewEntry):
    scope: Id | None = None
    overwrite: Flag = Field(False, description="Replace an entry that is already at the path.")
    expected_version: ExpectedVersion = None

    @model_validator(mode="after")
    def _expects_only_what_it_replaces(self) -> Self:
        if self.expected_version is not None and not self.overwrite:
            raise InvalidParameter("expected_version", "needs overwrite=true: a plain create replaces nothing")
        return self

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, body: Any) -> Any:
        """Clients also send the entry inside `memory_entry`."""
        if not isinstance(body, dict) or "memory_entry" not in body:
            return body
        body = dict(body)
        if (entry := body.pop("memory_entry")) is None:
            return body
        if not isinstance(entry, dict):
            raise InvalidParameter("memory_entry", "must be an object")
        for field in cls.model_fields:
            if body.get(field) is not None and entry.get(field) is not None and body[field] != entry[field]:
                raise InvalidParameter(field, "is given twice, with different values")
        return body | {field: value for field, value in entry.items() if value is not None}


class CreateEntries(_FromDatabricks):
    scope: Id | None = None
    entries: list[NewEntry] = Field(min_length=1, max_length=MAX_BATCH_ENTRIES)


class GetEntry(Model):
    scope: Id | None = None
    path: Path


class ListTrash(Model):
    scope: Id | None = None
    path_prefix: PathPrefix | None = None
    view: Annotated[Literal["basic", "full"], BeforeValidator(fold_case), OrDefault] = "basic"
    page_size: PageSize = None
    page_token: str | None = None


class ListEntries(ListTrash):
    moved: Flag = Field(
        False, description="Only those renamed or undeleted in the last day, in no order. A listing can miss these."
    )


class EntryPage(Model):
    entries: list[Entry]
    next_page_token: str | None = None


class ChangeEntry(StrictModel):
    scope: Id | None = None
    path: Path
    expected_version: ExpectedVersion = None


class DeleteEntry(ChangeEntry):
    purge: Flag = Field(False, description="Skip the trash, and empty it for this path.")


class UndeleteEntry(StrictModel):
    scope: Id | None = None
    path: Path


class UpdateEntry(ChangeEntry, _FromDatabricks):
    replace_all: ReplaceAll | None = None
    str_replace: StrReplace | None = None
    insert: Insert | None = None
    description: Description | None = None
    expire_time: Time | None = Field(None, description="Null clears it.")

    @property
    def edit(self) -> ReplaceAll | StrReplace | Insert | None:
        return self.replace_all or self.str_replace or self.insert

    @property
    def sets_expiry(self) -> bool:
        return "expire_time" in self.model_fields_set

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if sum(edit is not None for edit in (self.replace_all, self.str_replace, self.insert)) > 1:
            raise ValueError("must hold at most one of replace_all, str_replace and insert")
        if self.edit is None and self.description is None and not self.sets_expiry:
            raise ValueError("must hold one of replace_all, str_replace and insert, or description or expire_time")
        return self


class RenameEntry(ChangeEntry):
    new_path: Path


class RestoreEntry(ChangeEntry):
    version: Positive


class ListVersions(GetEntry):
    page_size: PageSize = None
    page_token: str | None = None


class VersionPage(Model):
    versions: list[Entry]
    next_page_token: str | None = None
