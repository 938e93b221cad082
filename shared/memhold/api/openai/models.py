"""Requests and replies about conversations and their items, in OpenAI's forms."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from memhold.conversations.models import Metadata
from memhold.tenancy.models import FullName
from memhold.wire.fields import Flag, Id, Model, OrDefault, PageSize, Time

MAX_INITIAL_ITEMS = 20
# OpenAI's limit is 20, which its own Agents SDKs pass: they send a whole run, with all its tool calls, at once.
MAX_APPENDED_ITEMS = 500
DEFAULT_PAGE, LARGEST_PAGE = 20, 100

SentItem = Annotated[dict[str, Any], Field(examples=[{"role": "user", "content": "Hello"}])]


class ConversationStore(Model):
    name: FullName


class ConversationScope(Model):
    kind: Id | None = Field(None, description="Stored, and no part of the scope's identity.", examples=["user"])
    value: Id


class CreateConversation(Model):
    memory_store: ConversationStore | None = None
    scope: ConversationScope | None = None
    metadata: Metadata | None = None
    items: Annotated[list[SentItem], Field(max_length=MAX_INITIAL_ITEMS)] | None = None
    external_id: Id | None = Field(
        None, description="An id of the caller's. If the scope has a conversation with it, that is returned unchanged."
    )
    event_time: Time | None = Field(None, description="For history that is brought in: when it began, with its items.")


class UpdateConversation(Model):
    metadata: Metadata | None = Field(description="Null clears it.")


class _Paged(Model):
    order: Annotated[Literal["asc", "desc"], OrDefault] = "desc"
    limit: PageSize = Field(None, description=f"{DEFAULT_PAGE} by default, and at most {LARGEST_PAGE}.")
    after: str | None = Field(None, description="The `last_id` of the page before.")

    @property
    def size(self) -> int:
        return min(self.limit or DEFAULT_PAGE, LARGEST_PAGE)


class ListItems(_Paged):
    with_times: Flag = Field(False, description="Add `event_times` to the list.")


class ListConversations(_Paged):
    order_by: Annotated[Literal["creation", "activity"], OrDefault] = "creation"
    memory_store: FullName | None = None
    scope: Id | None = None


class CreateItems(Model):
    items: list[SentItem] = Field(max_length=MAX_APPENDED_ITEMS)
    event_time: Time | None = Field(None, description="When they were said, for history that is brought in.")


class Conversation(Model):
    id: str
    object: Literal["conversation"] = "conversation"
    created_at: int = Field(description="In epoch seconds.")
    metadata: dict[str, str]


class ListedConversation(Conversation):
    scope: ConversationScope
    external_id: str | None = None
    create_time: datetime
    update_time: datetime = Field(description="The last write, from which `conversation_ttl_seconds` counts.")
    last_activity_time: datetime | None = Field(None, description="The latest of its items' times.")
    item_count: int | None = None
    preview: str | None = Field(None, description="The opening of its latest message.")


class ConversationList(Model):
    object: Literal["list"] = "list"
    data: list[ListedConversation]
    first_id: str | None
    last_id: str | None
    has_more: bool

    def to_json(self) -> bytes:
        """With its nulls, as OpenAI's lists have them."""
        return self.__pydantic_serializer__.to_json(self)


class DeletedConversation(Model):
    id: str
    object: Literal["conversation.deleted"] = "conversation.deleted"
    deleted: Literal[True] = True


class Item(Model, extra="allow"):
    """Any of OpenAI's conversation items, or one of a type that it adds later."""

    id: str
    type: str


class ItemList(Model):
    object: Literal["list"] = "list"
    data: list[Item]
    event_times: list[datetime] | None = Field(None, description="`with_times`: when each item was said.")
    first_id: str | None
    last_id: str | None
    has_more: bool
