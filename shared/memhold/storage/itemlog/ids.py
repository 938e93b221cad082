"""The ids that the server gives to items. Each holds its item's number, which spares the row that would say so."""

import re
import secrets

# The batch's seed, which ends with its first item's number, and then the item's place in the batch.
_MADE_ID = re.compile(r".*_[0-9a-f]{34}([0-9a-f]{12})([0-9a-f]{2,3})")


def new_seed(first_number: int = 0) -> str:
    """The same seed gives a batch the same ids, so a repeated request is answered without reading its items."""
    return f"{secrets.token_hex(17)}{first_number:012x}"


def make_id(prefix: str, seed: str, place: int) -> str:
    return f"{prefix}_{seed}{place:02x}"


def number_in(item_id: str, length: int) -> int | None:
    """Only a hint, since a caller can bring an id from another log. The item with that number has to confirm it."""
    parts = _MADE_ID.fullmatch(item_id)
    number = int(parts[1], 16) + int(parts[2], 16) if parts else length
    return number if number < length else None
