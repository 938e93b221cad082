"""One request overtakes another at each of its storage calls. They must end as if they had run in turn."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from tests.reliability.catalog import REQUESTS, WRITES
from tests.reliability.depth import sample
from tests.reliability.faults import Fault, FaultAt, Recorder
from tests.reliability.view import body, differences

pytestmark = pytest.mark.slow

_ENDINGS = ["delete_store", "erase_scope", "shorten_retention"]
# Requests that meet at some row. Any others pass each other untouched.
GROUPS = [
    ["overwrite_entry", "edit_large_entry", "rename_entry", "restore_entry", "drop_history", "delete_entry",
     "create_entry", "create_batch", "get_entry", "list_versions"],
    ["edit_without_history", "get_without_history"],
    ["update_conversation", "delete_conversation", "append_items", "append_large_item", "delete_item",
     "create_conversation", "get_conversation", "list_items", "list_items_after", "get_item",
     "search_one_conversation", "recall_history"],
    ["add_message", "add_record", "delete_record", "get_records"],
    ["create_in_new_scope"],
    ["create_store"],
    ["change_grants", "get_grants"],
    ["revoke_token", "revoke_principal"],
]  # fmt: skip


def rivals(name):
    group = next(group for group in GROUPS if name in group)
    # Two revokes of one token may both answer 200, where the second in turn would get a 404.
    return [rival for rival in [*group, *_ENDINGS] if rival in WRITES and (name, rival) != ("revoke_token",) * 2]


def may_see_part(slow, fast):
    """A listing is no snapshot, and a call may find its scope partly erased. What is stored must still fit an order."""
    listings = [("list_versions", "delete_entry"), ("get_records", "add_record")]
    # It finds the conversation, and then none of its messages.
    listings += [("search_one_conversation", "delete_conversation")]
    return fast in ("delete_store", "erase_scope") or (slow, fast) in listings


def answer(response):
    """An error's words may depend on which read found the thing gone."""
    return body(response) if response.status_code == 200 else response.status_code


def in_turn(world, *names):
    world.reset()
    return [answer(world.send(REQUESTS[name])) for name in names], world.outcome()


def overtaken(world, slow, number, fast):
    """The worker also runs before the slow request goes on, so what `fast` deleted is already purged."""
    answers = []

    def run_fast():
        with world.process() as rig:
            answers.append(answer(REQUESTS[fast].send(rig.api, world.names)))
            rig.drain()

    def overtake(call):
        with ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(run_fast).result()
        return call.run()

    world.reset()
    slow_answer = answer(world.send(REQUESTS[slow], FaultAt(number, Fault("a rival", (), overtake))))
    return [slow_answer, *answers], world.outcome()


@pytest.mark.parametrize("slow", [name for group in GROUPS for name in group])
def test_two_requests_end_as_if_in_turn(world, slow):
    world.send(REQUESTS[slow], recorder := Recorder())
    last = len(recorder.calls) - 1
    cases = sample(product(rivals(slow), range(last + 1)), quick=1, seed=slow)
    # Always these races, just before the commit: against the request's own twin, and a change of retention.
    cases += [(slow, last)] if slow in rivals(slow) else []
    cases += [("shorten_retention", last)] if slow in ("edit_large_entry", "create_conversation", "add_record") else []
    orders = {}
    for fast, number in cases:
        if fast not in orders:
            answers, outcome = in_turn(world, fast, slow)
            orders[fast] = [in_turn(world, slow, fast), (answers[::-1], outcome)]
        answers, found = overtaken(world, slow, number, fast)
        compared = [1] if may_see_part(slow, fast) and answers[0] not in (429, 500, 503) else [0, 1]
        mismatches = [
            differences({each: answers[each] for each in compared}, {each: wanted_answers[each] for each in compared})
            | differences(found.now, wanted.now)
            | differences(found.later, wanted.later)
            | differences(found.census, wanted.census)
            for wanted_answers, wanted in orders[fast]
        ]
        assert min(mismatches, key=len) == {}, f"{fast} before call {number}"
