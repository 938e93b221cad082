"""The request and the reply of a search."""

from pydantic import Field

from memhold.entries.models import Entry
from memhold.entries.paths import PathPrefix
from memhold.fields import Id, Model, PageSize, StrictModel

MAX_QUERY_CHARACTERS = 4096
DEFAULT_TOP_K, MAX_TOP_K = 10, 50


class SearchEntries(StrictModel):
    scope: Id | None = None
    query: str = Field(
        min_length=1,
        max_length=MAX_QUERY_CHARACTERS,
        description="Keywords or a whole question. There is no operator syntax.",
        examples=["language preferences"],
    )
    path_prefix: PathPrefix | None = None
    top_k: PageSize = Field(None, description=f"{DEFAULT_TOP_K} by default. More than {MAX_TOP_K} is clamped.")


class FoundEntry(Entry):
    contents_omitted: bool | None = Field(None, description="True in place of contents that the reply has no room for.")


class SearchResult(Model):
    memory_entry: FoundEntry
    score: float


class SearchResults(Model):
    results: list[SearchResult]
