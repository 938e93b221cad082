"""Getting an item back exactly as it was added.

The server fills an item out as OpenAI's does: an id, a type, a status, and parts for plain text. But the Agents SDK
compares what a session returns with what it added, and sends it all to the model. So where the server would change an
item, the session gives it an id that records what to undo. A field for that would reach the model through any other
client that reads the conversation.

    msg_mh<what to undo, 2 hex digits><random, 24 hex digits><the item's own id, if any, in base64>
"""

import base64
import enum
import re
import secrets
from collections.abc import Mapping
from typing import Any

from memhold.conversations.item_types import PLACEHOLDER_ID, WITH_STATUS, id_prefix
from memhold.conversations.models import OBJECT_ID

_SESSION_ID = re.compile(r"[a-z]+_mh([0-7][0-9a-f])[0-9a-f]{24}([A-Za-z0-9_-]*)")
# For what has neither a type nor a role, such as `EncryptedSession`'s envelope. The server would take it for a message.
_OPAQUE = "memhold_opaque"


class _Undo(enum.IntFlag):
    NO_ID = enum.auto()
    NO_TYPE = enum.auto()
    NO_STATUS = enum.auto()
    NULL_ID = enum.auto()
    NULL_TYPE = enum.auto()
    NULL_STATUS = enum.auto()
    PLAIN_TEXT = enum.auto()


# The fields that the server fills in, with the flags for "was left out" and "was null".
_FILLED = {
    "id": (_Undo.NO_ID, _Undo.NULL_ID),
    "type": (_Undo.NO_TYPE, _Undo.NULL_TYPE),
    "status": (_Undo.NO_STATUS, _Undo.NULL_STATUS),
}


def to_stored(item: Mapping[str, Any], *, new_id: bool = False) -> dict[str, Any]:
    """`new_id` is for an item whose own id may be taken: some providers give every reply the same."""
    kind, own_id = item.get("type") or ("message" if "role" in item else _OPAQUE), str(item.get("id") or "")
    undo = _Undo.PLAIN_TEXT if kind == "message" and isinstance(item.get("content"), str) else _Undo(0)
    for field, (left_out, null) in _FILLED.items():
        if item.get(field) is None and (field != "status" or kind in WITH_STATUS):
            undo |= null if field in item else left_out
    usable = OBJECT_ID.fullmatch(own_id) and own_id != PLACEHOLDER_ID and not _SESSION_ID.fullmatch(own_id)
    if usable and not undo and not new_id:
        return dict(item)
    encoded = base64.urlsafe_b64encode(own_id.encode()).decode().rstrip("=")
    stored_id = f"{id_prefix(kind)}_mh{undo:02x}{secrets.token_hex(12)}"
    if not OBJECT_ID.fullmatch(stored_id + encoded):
        # Too long to carry along. The item is worth more than its id.
        return to_stored({field: value for field, value in item.items() if field != "id"})
    return {**item, "id": stored_id + encoded, "type": kind}


def from_stored(item: dict[str, Any]) -> dict[str, Any]:
    if not (found := _SESSION_ID.fullmatch(item["id"])):
        return item
    undo = _Undo(int(found[1], 16))
    item = item | {"id": base64.urlsafe_b64decode(found[2] + "==").decode()}
    if _Undo.PLAIN_TEXT in undo:
        item["content"] = item["content"][0]["text"]
    for field, (left_out, null) in _FILLED.items():
        if left_out in undo:
            del item[field]
        elif null in undo:
            item[field] = None
    return item
