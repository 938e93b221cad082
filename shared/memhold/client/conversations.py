"""Conversations and their items. `store` and `scope` may be left out where the token or `bind` supplies them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

from memhold.api.openai.models import LARGEST_PAGE, Conversation, ConversationList, Item, ItemList, ListedConversation
from memhold.client.calls import UNSET, Call, Pages, Unset, fill, given, idempotent, limits, nothing
from memhold.client.methods import call, listing
from memhold.wire.urls import UC

Order = Literal["asc", "desc"]
Items = Iterable[Item | Mapping[str, Any]]

_CONVERSATIONS = f"{UC}/conversations"
_CONVERSATION = _CONVERSATIONS + "/{conversation_id}"
_ITEMS = f"{_CONVERSATION}/items"
_ITEM = _ITEMS + "/{item_id}"


def _after_last_id(call: Call[Any], page: ConversationList | ItemList) -> Call[Any] | None:
    return call.with_query(after=page.last_id) if page.has_more else None


class ConversationMethods:
    @call
    def create_conversation(
        self,
        store: str | None = None,
        *,
        scope: str | None = None,
        scope_kind: str = "user",
        external_id: str | Unset = UNSET,
        metadata: Mapping[str, str] | None = None,
        items: Items = (),
        event_time: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Conversation]:
        """Create a conversation. With `external_id`, return the scope's conversation that has it, if there is one."""
        body = limits(external_id=external_id) | given(
            memory_store=None if store is None else {"name": store},
            scope=None if scope is None else {"kind": scope_kind, "value": scope},
            metadata=metadata,
            items=list(items),
            event_time=event_time,
        )
        # An `external_id` makes a repeat harmless by itself, and costs no receipt.
        headers = idempotent(idempotency_key) if external_id is UNSET or idempotency_key else {}
        parse = Conversation.model_validate_json
        return Call("POST", _CONVERSATIONS, parse, body=body, headers=headers, repeatable=True)

    @listing
    def list_conversations(
        self,
        store: str | None = None,
        *,
        scope: str | None = None,
        order: Order = "desc",
        order_by: Literal["creation", "activity"] | None = None,
        page_size: int | None = None,
    ) -> Pages[ListedConversation]:
        """List a scope's conversations, newest first by default."""
        query = given(memory_store=store, scope=scope, order=order, order_by=order_by, limit=page_size or LARGEST_PAGE)
        first = Call("GET", _CONVERSATIONS, ConversationList.model_validate_json, query)
        return Pages(first, lambda page: page.data, _after_last_id)

    @call
    def get_conversation(self, conversation_id: str) -> Call[Conversation]:
        """Get a conversation."""
        return Call("GET", fill(_CONVERSATION, conversation_id=conversation_id), Conversation.model_validate_json)

    @call
    def update_conversation(self, conversation_id: str, metadata: Mapping[str, str]) -> Call[Conversation]:
        """Replace a conversation's metadata."""
        path = fill(_CONVERSATION, conversation_id=conversation_id)
        return Call("POST", path, Conversation.model_validate_json, body={"metadata": metadata})

    @call
    def delete_conversation(self, conversation_id: str) -> Call[None]:
        """Delete a conversation and its items."""
        return Call("DELETE", fill(_CONVERSATION, conversation_id=conversation_id), nothing)

    @call
    def create_items(
        self,
        conversation_id: str,
        items: Items,
        *,
        event_time: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> Call[list[Item]]:
        """Append up to 500 items, all or none."""
        return Call(
            "POST",
            fill(_ITEMS, conversation_id=conversation_id),
            lambda reply: ItemList.model_validate_json(reply).data,
            body=given(items=list(items), event_time=event_time),
            headers=idempotent(idempotency_key),
        )

    @listing
    def list_items(
        self, conversation_id: str, *, order: Order = "asc", after: str | None = None, page_size: int | None = None
    ) -> Pages[Item]:
        """List a conversation's items, oldest first by default."""
        query = given(order=order, after=after, limit=page_size or LARGEST_PAGE)
        first = Call("GET", fill(_ITEMS, conversation_id=conversation_id), ItemList.model_validate_json, query)
        return Pages(first, lambda page: page.data, _after_last_id)

    @listing
    def list_timed_items(
        self, conversation_id: str, *, order: Order = "asc", after: str | None = None, page_size: int | None = None
    ) -> Pages[tuple[Item, datetime]]:
        """List the same, each with the time when it was said."""
        query = given(order=order, after=after, limit=page_size or LARGEST_PAGE, with_times=True)
        first = Call("GET", fill(_ITEMS, conversation_id=conversation_id), ItemList.model_validate_json, query)
        return Pages(first, lambda page: zip(page.data, page.event_times, strict=True), _after_last_id)

    @call
    def get_item(self, conversation_id: str, item_id: str) -> Call[Item]:
        """Get an item."""
        return Call("GET", fill(_ITEM, conversation_id=conversation_id, item_id=item_id), Item.model_validate_json)

    @call
    def delete_item(self, conversation_id: str, item_id: str) -> Call[None]:
        """Delete an item."""
        return Call("DELETE", fill(_ITEM, conversation_id=conversation_id, item_id=item_id), nothing)
