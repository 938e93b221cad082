"""What an entry is written with. Protocols take these as they are, or extend them."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from memhold.entries.edits import Contents, Insert, ReplaceAll, StrReplace
from memhold.entries.metadata import EntryMetadata
from memhold.entries.paths import Path
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import Description, Model, Positive, StrictModel, Time

# Each takes two of a transaction's 100 writes.
MAX_BATCH_ENTRIES = 40

ExpectedVersion = Annotated[
    Positive | None, Field(description="Refuse with ABORTED unless the entry has this version.")
]


class Attributes(Model):
    """The one list of what a writer can set on an entry, beside its path and its contents.

    Creates, updates, imports, exports and replies all take their fields from here. `StoredEntry` stores each.
    """

    description: Description | None = None
    expire_time: Time | None = Field(None, description="In an update, null clears it.")
    metadata: EntryMetadata | None = Field(None, description="For filters. An update replaces it whole.")
    event_time: Time | None = Field(
        None, description="When it was said or became true. By default, or after null, when the contents were written."
    )
    pinned: StrictBool | None = Field(None, description="Whether every `recall` holds the entry.")

    @property
    def given(self) -> set[str]:
        """The attributes that are to be set. Null clears a time, and leaves the others as they are."""
        named = self.model_fields_set & Attributes.model_fields.keys()
        return {name for name in named if name.endswith("_time") or getattr(self, name) is not None}


class NewEntry(Attributes, StrictModel):
    path: Path
    contents: Contents | None = None


class EntryTarget(StrictModel):
    path: Path
    expected_version: ExpectedVersion = None


class EntryUpdate(Attributes, EntryTarget):
    replace_all: ReplaceAll | None = None
    str_replace: StrReplace | None = None
    insert: Insert | None = None

    @property
    def edit(self) -> ReplaceAll | StrReplace | Insert | None:
        return self.replace_all or self.str_replace or self.insert

    @property
    def needs(self) -> list[Privilege]:
        # Whether `old_str` matches tells the caller what the entry holds.
        return [Privilege.WRITE, Privilege.READ] if self.str_replace else [Privilege.WRITE]

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if sum(edit is not None for edit in (self.replace_all, self.str_replace, self.insert)) > 1:
            raise ValueError("must hold at most one of replace_all, str_replace and insert")
        if self.edit is None and not self.given:
            raise ValueError(f"must hold replace_all, str_replace or insert, or {' or '.join(Attributes.model_fields)}")
        return self
