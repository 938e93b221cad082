"""What `recall` is asked with, and what it returns."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from memhold.errors import InvalidParameter
from memhold.search.models import MinRelevance, SearchState
from memhold.wire.fields import Count, Model, OrDefault, StrictModel, Time
from memhold.wire.filters import MessageFilter

TOKEN_BYTES = 4
DEFAULT_TOKENS, MAX_TOKENS, MAX_HISTORY_TOKENS = 1000, 100_000, 1_000_000


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        raise ValueError("must be the IANA name of a time zone, such as Europe/Paris") from None
    return name


class RecallRequest(StrictModel):
    query: str = Field("", description="The user's message, whole.", examples=["Where do I live?"])
    max_tokens: Annotated[Count, Field(le=MAX_TOKENS), OrDefault] = Field(
        DEFAULT_TOKENS, description=f"The most that `context` takes. A token is {TOKEN_BYTES} bytes of UTF-8."
    )
    filter: MessageFilter | None = None
    min_relevance: MinRelevance = 0
    as_of: Time | None = Field(None, description="The time that the context calls now.")
    time_zone: Annotated[str, Field(max_length=64), AfterValidator(_check_zone)] | None = Field(
        None, description="Of the context's dates. UTC by default.", examples=["Europe/Paris"]
    )
    conversation_id: str | None = Field(None, description="The conversation that this turn belongs to.")
    history_tokens: Annotated[Count, Field(le=MAX_HISTORY_TOKENS)] | None = Field(
        None, description="Also return that conversation's newest items, within this budget."
    )

    @model_validator(mode="after")
    def _history_has_a_conversation(self) -> Self:
        if self.history_tokens is not None and self.conversation_id is None:
            raise InvalidParameter("history_tokens", "needs conversation_id")
        return self


class Origin(Model):
    """Where a message is. One of block memory has a workflow and a block, and no item id."""

    conversation_id: str | None = None
    item_id: str | None = None
    workflow_id: str | None = None
    block_id: str | None = None
    role: str | None = None


class RecallSource(Origin):
    kind: Literal["entry", "item", "message"] = Field(description="A `message` is one of block memory.")
    scope: str
    path: str | None = None
    event_time: datetime
    relevance: float
    text: str = Field(description="As it stands in `context`.")


class Recalled(SearchState):
    context: str = Field(description="For a prompt. Empty if nothing is pinned or relevant.")
    sources: list[RecallSource]
    items: list[dict[str, Any]] | None = Field(None, description="With `history_tokens`: oldest first.")
