"""The rule for imported items, which the file's check and the route share."""

from collections.abc import Sequence
from typing import Any

from memhold.conversations.normalising import new_seed, to_new_items
from memhold.errors import InvalidParameter
from memhold.itemlog.writing import NewItem


def imported_items(sent: Sequence[dict[str, Any]]) -> list[NewItem]:
    items = to_new_items(sent, new_seed())
    for number, (item, fields) in enumerate(zip(items, sent, strict=True)):
        if item.id != fields.get("id"):
            raise InvalidParameter(f"items[{number}].id", "is required: without one, each import would add the item")
    return items
