from memhold.access.caller import Caller
from memhold.conversations.models import Conversation, CreateItems, Item, ItemList, ListItems
from memhold.fields import NoFields
from memhold.items.service import ItemService
from memhold.reply import Reply
from memhold.urls import CONVERSATION_PREFIXES
from memhold.web.router import Router

router = Router("items", prefixes=CONVERSATION_PREFIXES)

_ITEMS = "/conversations/{conversation_id}/items"
_ITEM = _ITEMS + "/{item_id}"


@router.post(_ITEMS, idempotent=True)
def create_items(items: ItemService, caller: Caller, conversation_id: str, request: CreateItems) -> Reply[ItemList]:
    """Append items to a conversation, all or none."""
    return items.append(caller, conversation_id, request)


@router.get(_ITEMS)
def list_items(items: ItemService, caller: Caller, conversation_id: str, request: ListItems) -> Reply[ItemList]:
    """List a conversation's items, newest first by default."""
    return items.list(caller, conversation_id, request)


@router.get(_ITEM)
def get_item(items: ItemService, caller: Caller, conversation_id: str, item_id: str) -> Reply[Item]:
    """Get an item."""
    return items.get(caller, conversation_id, item_id)


@router.delete(_ITEM)
def delete_item(
    items: ItemService, caller: Caller, conversation_id: str, item_id: str, request: NoFields
) -> Conversation:
    """Delete an item. Its id still works as `after`."""
    return items.delete(caller, conversation_id, item_id)
