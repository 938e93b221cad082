"""Requests and replies about entries. A request's `scope` may be left out where the binding supplies it."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memhold.entries.models import MAX_BATCH_ENTRIES, Attributes, EntryTarget, EntryUpdate, ExpectedVersion, NewEntry
from memhold.entries.paths import Path, PathPrefix
from memhold.errors import InvalidParameter
from memhold.search.models import Ranked, SearchRequest, SearchState
from memhold.wire.fields import Flag, Id, Model, OrDefault, PageSize, Positive, StrictModel, fold_case
from memhold.wire.filters import EntryFilter


class Entry(Attributes):
    path: str
    contents: str | None = Field(None, description="Left out of lists, and for a caller who cannot read it.")
    scope: str
    memory_store_name: str
    has_contents: bool
    create_time: datetime
    update_time: datetime
    version: int
    updated_by: str | None = Field(None, description="In an entry's history only.")
    entry_id: str | None = Field(None, description="In a listing `with_ids` only.")
    delete_time: datetime | None = Field(None, description="In the trash only.")
    contents_omitted: bool | None = Field(None, description="In a search: the reply had no room for the contents.")


class InScope(Model):
    scope: Id | None = None


class _Provenance(StrictModel):
    # Databricks' clients send these, and nothing is made of them.
    creation_reason: SkipJsonSchema[Any] = None
    creation_source: SkipJsonSchema[Any] = None


class BatchEntry(NewEntry, _Provenance):
    pass


class CreateEntry(InScope, BatchEntry):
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


class CreateEntries(InScope, _Provenance):
    entries: list[BatchEntry] = Field(min_length=1, max_length=MAX_BATCH_ENTRIES)


class GetEntry(InScope):
    path: Path


class _Paged(InScope):
    page_size: PageSize = None
    page_token: str | None = None


class ListTrash(_Paged):
    path_prefix: PathPrefix | None = None
    filter: EntryFilter | None = None
    view: Annotated[Literal["basic", "full"], BeforeValidator(fold_case), OrDefault] = "basic"


class ListEntries(ListTrash):
    with_ids: Flag = Field(False, description="Add `entry_id`, which follows an entry through renames.")
    moved: Flag = Field(
        False, description="Only those renamed or undeleted in the last day, in no order. A listing can miss these."
    )


class ListVersions(GetEntry, _Paged):
    pass


class EntryPage(Model):
    entries: list[Entry]
    next_page_token: str | None = None


class VersionPage(Model):
    versions: list[Entry]
    next_page_token: str | None = None


class ChangeEntry(InScope, EntryTarget):
    pass


class UpdateEntry(InScope, EntryUpdate, _Provenance):
    pass


class DeleteEntry(ChangeEntry):
    purge: Flag = Field(False, description="Skip the trash, and empty it for this path.")


class UndeleteEntry(GetEntry, StrictModel):
    pass


class RenameEntry(ChangeEntry):
    new_path: Path


class RestoreEntry(ChangeEntry):
    version: Positive


class SearchEntries(InScope, SearchRequest):
    path_prefix: PathPrefix | None = None
    filter: EntryFilter | None = None


class SearchResult(Ranked):
    memory_entry: Entry


class SearchResults(SearchState):
    results: list[SearchResult]
