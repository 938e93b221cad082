"""The routes of a conversation's items."""

from collections.abc import Sequence

from starlette.datastructures import Headers

from memhold.api.http.reply import Reply
from memhold.api.http.router import Router
from memhold.api.openai.common import Readable, Writable, shown
from memhold.api.openai.models import Conversation, CreateItems, Item, ItemList, ListItems
from memhold.conversations.items import ItemJson, ItemService
from memhold.wire.fields import NoFields, from_ms, to_ms
from memhold.wire.urls import CONVERSATION_PREFIXES

router = Router("items", prefixes=CONVERSATION_PREFIXES)

_ITEMS = "/conversations/{conversation_id}/items"
_ITEM = _ITEMS + "/{item_id}"


@router.post(_ITEMS, idempotent=True)
def create_items(access: Writable, request: CreateItems, headers: Headers, items: ItemService) -> Reply[ItemList]:
    """Append items to a conversation, all or none."""
    number = headers.get("x-stainless-retry-count", "")
    attempt = int(number) if number.isdecimal() and len(number) < 5 else None
    at = to_ms(request.event_time) if request.event_time else None
    return Reply(_listed(items.append(access, request.items, attempt, at), more=False))


@router.get(_ITEMS)
def list_items(access: Readable, request: ListItems, items: ItemService) -> Reply[ItemList]:
    """List a conversation's items, newest first by default."""
    page, more = items.page(access, request.size, after=request.after, reverse=request.order == "desc")
    times = {"event_times": [from_ms(item.at or 0) for item in page]} if request.with_times else {}
    return Reply(_listed(page, more) | times)


@router.get(_ITEM)
def get_item(access: Readable, item_id: str, items: ItemService) -> Reply[Item]:
    """Get an item."""
    return Reply(items.get(access, item_id))


@router.delete(_ITEM)
def delete_item(access: Writable, item_id: str, request: NoFields, items: ItemService) -> Conversation:
    """Delete an item. Its id still works as `after`."""
    return shown(items.delete(access, item_id))


def _listed(page: Sequence[ItemJson], more: bool) -> dict[str, object]:
    first, last = (page[0].id, page[-1].id) if page else (None, None)
    data = [item.json for item in page]
    return {"object": "list", "data": data, "first_id": first, "last_id": last, "has_more": more}
