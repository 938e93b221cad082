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
    items: list[dict[str, Any]]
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
    items = list(map(msgspec.json.decode, bodies))
    places = _paired(items, is_whole_log=fitting == len(newest))
    places = places[: _whole_steps([items[place] for place in places], sum(place < fitting for place in places))]
    start = newest[places[-1]][0] if places else head.log.length
    return HistoryWindow([items[place] for place in reversed(places)], head.folder.path(start))


def _paired(newest: list[dict[str, Any]], *, is_whole_log: bool) -> list[int]:
    """Return the places of all but what an interrupted run or a delete has left alone, which a model would refuse."""
    turns = [place for place, item in enumerate(newest) if item.get("role") == "user"]
    answered = {_answers(item) for item in newest}
    called = {str(item.get(name)) for item in newest if not _answers(item) for name in ("call_id", "id")}
    kept: list[int] = []
    for place, item in enumerate(newest):
        if call := _answers(item):
            # Its call may only be older than what was read.
            is_alone = call not in called and (is_whole_log or (bool(turns) and place < turns[-1]))
        elif item.get("call_id"):
            # In the latest turn, its output may be on its way.
            is_alone = str(item["call_id"]) not in answered and bool(turns) and place > turns[0]
        else:
            is_alone = item["type"] == "reasoning" and bool(kept) and newest[kept[-1]].get("role") == "user"
        if not is_alone:
            kept.append(place)
    return kept


def _whole_steps(newest: list[dict[str, Any]], most: int) -> int:
    """Return how many of the newest items can stand without those before them."""
    count, awaited = 0, set[str]()
    for number, item in enumerate(islice(newest, most), 1):
        if call := _answers(item):
            awaited.add(call)
        else:
            awaited -= {str(item.get("call_id")), str(item.get("id"))}
        if not awaited and not (number < len(newest) and _in_one_response(newest[number], item)):
            count = number
    return count


def _answers(item: dict[str, Any]) -> str:
    """Return the id of the call or the request that the item answers, if any."""
    # A local shell's output has its call's id as its own.
    own_id = item["id"] if item["type"] == "local_shell_call_output" else ""
    is_answer = item["type"].endswith(("_output", "_response"))
    return str(item.get("call_id") or item.get("approval_request_id") or own_id) if is_answer else ""


def _in_one_response(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    """A model's reasoning, its calls and the words beside them are refused as input unless they come together."""
    by_model = all(not _answers(item) and item.get("role", "assistant") == "assistant" for item in (earlier, later))
    kinds = {earlier["type"], later["type"]}
    return by_model and any(kind == "reasoning" or kind.endswith("_call") for kind in kinds)
