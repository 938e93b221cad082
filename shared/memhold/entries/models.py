"""What an entry is written with. Protocols take these as they are, or extend them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from memhold.entries.edits import Contents, Insert, ReplaceAll, StrReplace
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
        if self.edit is None and self.description is None and "expire_time" not in self.model_fields_set:
            raise ValueError("must hold one of replace_all, str_replace and insert, or description or expire_time")
        return self
