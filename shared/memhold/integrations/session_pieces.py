"""Storing an item that is too large for one request, such as a long tool result.

Its JSON is appended in pieces first. Then a small stand-in takes its place among the items that it was added with, so
those are still stored together or not at all. Pieces that no stand-in names are never returned.
"""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

PIECE, STAND_IN = "memhold_piece", "memhold_large_item"
# Each takes at most four bytes, so a piece fits a request.
_PIECE_CHARACTERS = 600_000


def split(item_json: str) -> tuple[Sequence[Mapping[str, Any]], dict[str, Any]]:
    """Return the pieces, and the stand-in."""
    pieces = [
        {"id": f"piece_{secrets.token_hex(12)}", "type": PIECE, "text": item_json[start : start + _PIECE_CHARACTERS]}
        for start in range(0, len(item_json), _PIECE_CHARACTERS)
    ]
    return pieces, {"type": STAND_IN, "pieces": [piece["id"] for piece in pieces]}


def piece_ids(item: Mapping[str, Any]) -> list[str]:
    return list(item["pieces"]) if item.get("type") == STAND_IN else []


def after_last_stand_in(items: Sequence[Mapping[str, Any]]) -> Sequence[Mapping[str, Any]] | None:
    """Return None if there is no stand-in."""
    places = [number for number, item in enumerate(items) if item.get("type") == STAND_IN]
    return items[places[-1] + 1 :] if places else None


def join(pieces: Sequence[Mapping[str, Any]]) -> Any:
    return json.loads("".join(piece["text"] for piece in pieces))
