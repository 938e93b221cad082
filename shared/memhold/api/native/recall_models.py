"""Requests and replies of `recall` and of the search in conversations."""

from datetime import datetime

from pydantic import Field

from memhold.recall.models import Origin, RecallRequest
from memhold.search.models import Ranked, SearchRequest, SearchState
from memhold.wire.fields import Id
from memhold.wire.filters import MessageFilter


class Recall(RecallRequest):
    scope: Id | None = None


class SearchConversations(SearchRequest):
    scope: Id | None = None
    filter: MessageFilter | None = None
    conversation_id: str | None = Field(None, description="Search only this conversation.")


class FoundMessage(Ranked, Origin):
    event_time: datetime


class FoundMessages(SearchState):
    results: list[FoundMessage]
