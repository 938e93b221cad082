"""The newest items of a conversation that fit a budget, and that a model takes as its input."""

from itertools import islice
from typing import Any, NamedTuple

import msgspec

from memhold.conversations.repository import Head
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import StoredItem

# For the size of the first read. Few items are smaller.
_SMALL_ITEM_BYTES = 150


class HistoryWindow(NamedTuple):
    # Oldest first.
    items: list[msgspec.Raw]
    # The index's path of the first of them, or of the item to come.
    start: str


def read_window(reader: LogReader, head: Head, budget: int, reply_budget: int) -> HistoryWindow:
    newest: list[tuple[int, StoredItem]] = []
    fitting = 0
    for number, item in reader.newest(head.log, expected=budget // _SMALL_ITEM_BYTES + 1):
        # With the first that does not fit, since it may belong to the one after it.
        newest.append((number, item))
        budget, reply_budget = budget - item.size - 1, reply_budget - item.cost
        if budget < 1 or reply_budget < 0:
            break
        fitting += 1
    bodies = reader.bodies([item for _, item in newest])
    count = _whole_steps(list(map(msgspec.json.decode, bodies)), fitting)
    return HistoryWindow(bodies[:count][::-1], head.folder.path(newest[count - 1][0] if count else head.log.length))


def _whole_steps(newest: list[dict[str, Any]], most: int) -> int:
    """Return how many of the newest items can stand without those before them."""
    count, awaited = 0, set[str]()
    for number, item in enumerate(islice(newest, most), 1):
        if _is_answer(item):
            awaited.add(str(item.get("call_id") or item.get("approval_request_id") or item.get("id")))
        else:
            awaited -= {str(item.get("call_id")), str(item.get("id"))}
        if not awaited and not (number < len(newest) and _in_one_response(newest[number], item)):
            count = number
    return count


def _is_answer(item: dict[str, Any]) -> bool:
    return str(item["type"]).endswith(("_output", "_response")) and bool(
        item.get("call_id") or item.get("approval_request_id")
    )


def _in_one_response(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    """A model's reasoning, its calls and the words beside them are refused as input unless they come together."""
    by_model = all(not _is_answer(item) and item.get("role", "assistant") == "assistant" for item in (earlier, later))
    kinds = {earlier["type"], later["type"]}
    return by_model and any(kind == "reasoning" or kind.endswith("_call") for kind in kinds)
