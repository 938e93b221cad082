"""The tools' arguments and results. A model reads the descriptions.

No argument names a store or a scope, and unknown ones are refused.
"""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictBool, WithJsonSchema, model_validator

from memhold.entries.edits import Contents, Insert, ReplaceAll, StrReplace
from memhold.entries.metadata import EntryMetadata
from memhold.entries.paths import Path, PathPrefix
from memhold.errors import InvalidParameter
from memhold.recall.models import DEFAULT_TOKENS, Origin
from memhold.search.models import DEFAULT_TOP_K, MAX_QUERY_CHARACTERS, MAX_TOP_K
from memhold.wire.fields import Count, Description, Model, Positive, StrictModel, Time
from memhold.wire.filters import EntryFilter, MessageFilter
from memhold.wire.json_input import parse_object

MAX_RECALL_TOKENS = 15_000


def _from_text(given: Any) -> Any:
    try:
        return parse_object(given.encode()) if isinstance(given, str) else given
    except InvalidParameter:
        raise ValueError("must be a JSON object") from None


# OpenAI's strict mode cannot describe an object whose keys are free, so a model is asked for JSON text.
_AS_TEXT = WithJsonSchema({"type": "string"})

_Path = Annotated[Path, Field(description="The memory's full path, which starts with /memories/.")]
_Prefix = Annotated[
    PathPrefix | None, Field(description="Only memories whose path starts with this, such as /memories/projects/.")
]
_Summary = Annotated[
    Description | None, Field(description="One line that says what the memory holds. Lists show it; search reads it.")
]
_Metadata = Annotated[
    Annotated[EntryMetadata, BeforeValidator(_from_text), _AS_TEXT] | None,
    Field(description='Labels for filters, as a JSON object such as {"tags": ["billing"]}. It is replaced whole.'),
]
_EventTime = Annotated[
    Time | None, Field(description="When it was said or became true, if not now, such as 2030-01-31T09:00:00Z.")
]
_Pinned = Annotated[
    StrictBool | None, Field(description="True puts it in every recall. Only for the few facts that always matter.")
]
_EntryFilter = Annotated[
    Annotated[EntryFilter, _AS_TEXT] | None,
    Field(description='JSON, such as {"metadata.tags": "billing", "event_time": {"$gte": "2030-01-31T00:00:00Z"}}.'),
]
_MessageFilter = Annotated[
    Annotated[MessageFilter, _AS_TEXT] | None,
    Field(description='A JSON object, such as {"role": "user", "event_time": {"$gte": "2030-01-31T00:00:00Z"}}.'),
]


class Recall(StrictModel):
    query: str = Field(description="The user's message, whole.")
    max_tokens: Annotated[Count, Field(le=MAX_RECALL_TOKENS)] | None = Field(
        None, description=f"The most to return: {DEFAULT_TOKENS} by default."
    )
    filter: _MessageFilter = None
    time_zone: str | None = Field(None, description="Of the dates, such as Europe/Paris. UTC by default.")


class _Search(StrictModel):
    query: str = Field(
        min_length=1, max_length=MAX_QUERY_CHARACTERS, description="Keywords or a whole question, without operators."
    )
    top_k: Count | None = Field(
        None, description=f"How many to return: {DEFAULT_TOP_K} by default, {MAX_TOP_K} at most."
    )


class SearchMemory(_Search):
    path_prefix: _Prefix = None
    filter: _EntryFilter = None


class SearchConversations(_Search):
    filter: _MessageFilter = None


class ListMemories(StrictModel):
    path_prefix: _Prefix = None
    filter: _EntryFilter = None
    page_token: str | None = Field(None, description="The last call's next_page_token. Keep the other arguments.")


class NameMemory(StrictModel):
    path: _Path


class SaveMemory(NameMemory):
    contents: Contents = Field(description="The text to remember, written so that it makes sense on its own later.")
    description: _Summary = None
    metadata: _Metadata = None
    event_time: _EventTime = None
    pinned: _Pinned = None


class UpdateMemory(NameMemory):
    str_replace: StrReplace | None = Field(
        None, description="Replace old_str, which must occur exactly once, with new_str. An empty new_str deletes it."
    )
    insert: Insert | None = Field(None, description="Add insert_text as whole lines; without insert_line, at the end.")
    replace_all: ReplaceAll | None = Field(None, description="Replace the whole text with contents.")
    description: _Summary = None
    metadata: _Metadata = None
    event_time: _EventTime = None
    pinned: _Pinned = None
    expected_version: Positive | None = Field(
        None, description="The version that you last read. The update is refused if the memory has changed since."
    )

    @model_validator(mode="after")
    def _some_change(self) -> Self:
        # The entry's own rule would also suggest `expire_time`, which this tool does not take.
        if all(value is None for name, value in self if name not in ("path", "expected_version")):
            raise ValueError(
                "must hold one of str_replace, insert and replace_all, or description, metadata, event_time or pinned"
            )
        return self


class ListedMemory(Model):
    path: str
    description: str | None = None
    version: int
    update_time: datetime
    event_time: datetime
    metadata: dict[str, Any] | None = None
    pinned: bool | None = None


class Memory(ListedMemory):
    contents: str


class FoundMemory(ListedMemory):
    contents: str | None = None
    contents_omitted: bool | None = Field(None, description="No room for its text and metadata: call get_memory.")
    score: float


class FoundMemories(Model):
    results: list[FoundMemory]


class FoundMessage(Origin):
    event_time: datetime
    excerpt: str
    relevance: float


class FoundMessages(Model):
    results: list[FoundMessage]


class Context(Model):
    context: str = Field(description="Empty if nothing is pinned or relevant.")


class MemoryPage(Model):
    memories: list[ListedMemory]
    next_page_token: str | None = None


class Written(Model):
    path: str
    version: int


class Deleted(Model):
    path: str
    deleted: bool = True
