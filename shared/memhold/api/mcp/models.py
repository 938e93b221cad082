"""The tools' arguments and results. A model reads the descriptions.

No argument names a store or a scope, and unknown ones are refused.
"""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from memhold.entries.edits import Contents, Insert, ReplaceAll, StrReplace
from memhold.entries.paths import Path, PathPrefix
from memhold.search.models import DEFAULT_TOP_K, MAX_QUERY_CHARACTERS, MAX_TOP_K
from memhold.wire.fields import Count, Description, Model, Positive, StrictModel

_Path = Annotated[Path, Field(description="The memory's full path, which starts with /memories/.")]
_Prefix = Annotated[
    PathPrefix | None, Field(description="Only memories whose path starts with this, such as /memories/projects/.")
]
_Summary = Annotated[
    Description | None, Field(description="One line that says what the memory holds. Lists show it; search reads it.")
]


class SearchMemory(StrictModel):
    query: str = Field(
        min_length=1, max_length=MAX_QUERY_CHARACTERS, description="Keywords or a whole question, without operators."
    )
    path_prefix: _Prefix = None
    top_k: Count | None = Field(
        None, description=f"How many to return: {DEFAULT_TOP_K} by default, {MAX_TOP_K} at most."
    )


class ListMemories(StrictModel):
    path_prefix: _Prefix = None
    page_token: str | None = Field(None, description="The last call's next_page_token. Keep the same path_prefix.")


class NameMemory(StrictModel):
    path: _Path


class SaveMemory(NameMemory):
    contents: Contents = Field(description="The text to remember, written so that it makes sense on its own later.")
    description: _Summary = None


class UpdateMemory(NameMemory):
    str_replace: StrReplace | None = Field(
        None, description="Replace old_str, which must occur exactly once, with new_str. An empty new_str deletes it."
    )
    insert: Insert | None = Field(None, description="Add insert_text as whole lines; without insert_line, at the end.")
    replace_all: ReplaceAll | None = Field(None, description="Replace the whole text with contents.")
    description: _Summary = None
    expected_version: Positive | None = Field(
        None, description="The version that you last read. The update is refused if the memory has changed since."
    )

    @model_validator(mode="after")
    def _some_change(self) -> Self:
        # The entry's own rule would also suggest `expire_time`, which this tool does not take.
        if (self.str_replace or self.insert or self.replace_all) is None and self.description is None:
            raise ValueError("must hold one of str_replace, insert and replace_all, or a description")
        return self


class ListedMemory(Model):
    path: str
    description: str | None = None
    version: int
    update_time: datetime


class Memory(ListedMemory):
    contents: str


class FoundMemory(ListedMemory):
    contents: str | None = None
    contents_omitted: bool | None = Field(None, description="The text is too long to show here: call get_memory.")
    score: float


class FoundMemories(Model):
    results: list[FoundMemory]


class MemoryPage(Model):
    memories: list[ListedMemory]
    next_page_token: str | None = None


class Written(Model):
    path: str
    version: int


class Deleted(Model):
    path: str
    deleted: bool = True
