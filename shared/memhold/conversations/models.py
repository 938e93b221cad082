"""Requests and replies about conversations and their items, in OpenAI's forms."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.fields import Id, Model, OrDefault, PageSize
from memhold.stores.models import FullName

MAX_INITIAL_ITEMS = 20
# OpenAI's limit is 20, which its own Agents SDKs pass: they send a whole run, with all its tool calls, at once.
MAX_APPENDED_ITEMS = 500
DEFAULT_PAGE, LARGEST_PAGE = 20, 100
# What the id of a conversation or an item can be.
OBJECT_ID = re.compile(r"[A-Za-z0-9_-]{1,256}")

_MAX_KEYS, _MAX_KEY_CHARACTERS, _MAX_VALUE_CHARACTERS = 16, 64, 512


def _count_keys(metadata: Any) -> Any:
    # Before the values are checked, or each bad one of a huge object would get an error of its own.
    if isinstance(metadata, dict) and len(metadata) > _MAX_KEYS:
        raise ValueError(f"must have at most {_MAX_KEYS} keys")
    return metadata


def _check_metadata(metadata: dict[str, str]) -> dict[str, str]:
    if any(len(key) > _MAX_KEY_CHARACTERS for key in metadata):
        raise ValueError(f"must have keys of at most {_MAX_KEY_CHARACTERS} characters")
    if any(len(value) > _MAX_VALUE_CHARACTERS for value in metadata.values()):
        raise ValueError(f"must have values of at most {_MAX_VALUE_CHARACTERS} characters")
    return metadata


Metadata = Annotated[dict[str, str], BeforeValidator(_count_keys), AfterValidator(_check_metadata)]
NewItem = Annotated[dict[str, Any], Field(examples=[{"role": "user", "content": "Hello"}])]


class ConversationStore(Model):
    name: FullName


class ConversationScope(Model):
    kind: Id | None = Field(None, description="Stored, and no part of the scope's identity.", examples=["user"])
    value: Id


class CreateConversation(Model):
    memory_store: ConversationStore | None = None
    scope: ConversationScope | None = None
    metadata: Metadata | None = None
    items: Annotated[list[NewItem], Field(max_length=MAX_INITIAL_ITEMS)] | None = None
    external_id: Id | None = Field(
        None, description="An id of the caller's. If the scope has a conversation with it, that is returned unchanged."
    )


class UpdateConversation(Model):
    metadata: Metadata | None = Field(description="Null clears it.")


class PageRequest(Model):
    order: Annotated[Literal["asc", "desc"], OrDefault] = "desc"
    limit: PageSize = Field(None, description=f"{DEFAULT_PAGE} by default, and at most {LARGEST_PAGE}.")
    after: str | None = Field(None, description="The `last_id` of the page before.")


class ListConversations(PageRequest):
    memory_store: FullName | None = None
    scope: Id | None = None


class ListItems(PageRequest):
    pass


class CreateItems(Model):
    items: list[NewItem] = Field(max_length=MAX_APPENDED_ITEMS)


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
    first_id: str | None
    last_id: str | None
    has_more: bool
