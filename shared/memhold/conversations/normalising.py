"""Turning what a caller sends into the items that are stored. Clients replay these to a model, so little is added."""

from collections.abc import Iterable, Sequence
from typing import Any

from memhold.conversations.item_types import PLACEHOLDER_ID, WITH_STATUS, id_prefix
from memhold.conversations.models import OBJECT_ID
from memhold.errors import InvalidParameter
from memhold.storage.itemlog.ids import make_id, new_seed
from memhold.storage.itemlog.writing import NewItem
from memhold.wire.paging import REPLY_BUDGET

_ROLES = ("user", "assistant", "system", "developer", "tool", "critic", "discriminator", "unknown")


def to_new_items(sent: Sequence[dict[str, Any]], seed: str, times: Iterable[int | None] = ()) -> list[NewItem]:
    """An item without one of `times` gets the time of its write."""
    times = iter(times)
    items: dict[str, NewItem] = {}
    for number, fields in enumerate(sent):
        item = _normalised(fields, f"items[{number}]", seed, number)
        if item["id"] in items:
            raise already_in_conversation(number)
        items[item["id"]] = NewItem.of(item, item["id"], next(times, None))._replace(
            has_made_id=item["id"] != fields.get("id")
        )
    # A body within its limit can still pass this one, since a number such as 1e15 is written back in full.
    if sum(item.cost for item in items.values()) > REPLY_BUDGET:
        raise InvalidParameter("items", f"must fit a reply of {REPLY_BUDGET:,} bytes, with their numbers written out")
    return list(items.values())


def imported_items(sent: Sequence[dict[str, Any]], times: Iterable[int | None] = ()) -> list[NewItem]:
    items = to_new_items(sent, new_seed(), times)
    for number, (item, fields) in enumerate(zip(items, sent, strict=True)):
        if item.id != fields.get("id"):
            raise InvalidParameter(f"items[{number}].id", "is required: without one, each import would add the item")
    return items


def already_in_conversation(number: int) -> InvalidParameter:
    return InvalidParameter(
        f"items[{number}].id", "is the id of an item already in the conversation", code="item_already_in_conversation"
    )


def _normalised(fields: dict[str, Any], name: str, seed: str, number: int) -> dict[str, Any]:
    kind = "message" if fields.get("type") is None else fields["type"]
    if not isinstance(kind, str) or not kind:
        raise InvalidParameter(f"{name}.type", "must be the name of an item type")
    item_id = fields.get("id")
    if item_id in (None, PLACEHOLDER_ID):
        item_id = make_id(id_prefix(kind), seed, number)
    elif not isinstance(item_id, str) or not OBJECT_ID.fullmatch(item_id):
        raise InvalidParameter(f"{name}.id", "must be 1 to 256 letters, digits, '_' or '-'")
    item = fields | {"id": item_id, "type": kind}
    if kind == "message":
        item["content"] = _message_parts(fields, name)
    if kind in WITH_STATUS and item.get("status") is None:
        item["status"] = "completed"
    return item


def _message_parts(message: dict[str, Any], name: str) -> list[dict[str, Any]]:
    role, content = message.get("role"), message.get("content")
    if role not in _ROLES:
        raise InvalidParameter(f"{name}.role", f"must be one of {', '.join(_ROLES)}")
    if isinstance(content, str):
        if role == "assistant":
            return [{"type": "output_text", "text": content, "annotations": []}]
        return [{"type": "input_text", "text": content}]
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        raise InvalidParameter(f"{name}.content", "must be a string or a list of objects")
    return content
