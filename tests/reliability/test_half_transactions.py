"""On DynamoDB a read can see some rows of a transaction before the others. SQLite and the emulators never show that."""

from itertools import product

import pytest

from memhold.storage.table.base import Conflict, Delete, Put
from tests.reliability.catalog import READS, WRITES
from tests.reliability.depth import sample
from tests.reliability.view import body, message_key
from tests.reliability.world import assert_same
from tests.support.api import ok

pytestmark = pytest.mark.slow

# These give many things, each as it was or as it will be: a listing is no snapshot. All other replies are whole.
LISTINGS = {
    "list_entries": ("entries", lambda entry: entry["path"]),
    "search": ("results", lambda result: result["memory_entry"]["path"]),
    "search_messages": ("results", message_key),
    "search_one_conversation": ("results", message_key),
    "recall": ("sources", message_key),
    "get_records": ("memories", lambda record: record["key"]),
    "get_named_records": ("memories", lambda record: record["key"]),
    "list_conversations": ("data", lambda conversation: conversation["external_id"]),
    "list_tokens": ("tokens", lambda token: token["comment"]),
    "get_grants": ("privilege_assignments", lambda grant: grant["principal"]),
}
SEARCHES = ["search", "search_messages", "search_one_conversation", "recall"]
OF_MESSAGES = [
    "append_items",
    "update_conversation",
    "delete_item",
    "delete_conversation",
    "add_record",
    "delete_record",
]


class HalfCommitted:
    """A tap that applies part of one transaction. The rest lands when somebody pauses or runs into it."""

    def __init__(self, number, shown):
        self._transactions_before = number
        self._shown = shown
        self._held = []
        self._rest = []

    def __call__(self, call):
        if call.method != "transact":
            return call.run()
        (writes,) = call.arguments
        if any(write.key in self._held for write in writes):
            self.finish()
            raise Conflict("another transaction holds a row")
        self._transactions_before -= 1
        if self._transactions_before != -1:
            return call.run()
        self._table, self._held = call.table, [write.key for write in writes]
        self._rest = [write for number, write in enumerate(writes) if number not in self._shown]
        return self._apply([writes[number] for number in self._shown])

    def finish(self):
        if self._rest:
            self._apply(self._rest)
        self._held, self._rest = [], []

    def _apply(self, writes):
        self._table.write_many(
            put=[write.row for write in writes if isinstance(write, Put)],
            delete=[write.key for write in writes if isinstance(write, Delete)],
        )


def halves(world, name):
    """Return ways to show the write's last transaction in part: each row alone, and all but each row."""
    sizes = []

    def count(call):
        sizes.extend([len(call.arguments[0])] if call.method == "transact" else [])
        return call.run()

    world.reset()
    ok(world.send(WRITES[name], count))
    rows = set(range(sizes[-1]))
    parts = {tuple(sorted(part)) for row in rows for part in ({row}, rows - {row}) if set() < part < rows}
    return [(len(sizes) - 1, part) for part in sorted(parts)]


def answers(world):
    with world.process() as rig:
        return {name: answer(name, read.send(rig.api, world.names)) for name, read in READS.items()}


def answer(name, response):
    if response.status_code != 200:
        return {"whole": response.status_code}
    if name not in LISTINGS:
        return {"whole": body(response)}
    field, key = LISTINGS[name]
    # A hit may be ranked by its old words and shown with its new ones. A block's name is shared by its records.
    return {key(each): name in SEARCHES or {**each, "blockName": None} for each in body(response)[field]}


@pytest.mark.parametrize("name", WRITES)
def test_reader_sees_each_thing_as_it_was_or_as_it_will_be(world, pauses, name):
    before, cases = answers(world), halves(world, name)
    after = answers(world)
    affected = [read for read in READS if before[read] != after[read]]
    for (number, shown), read in sample(product(cases, affected), quick=30, seed=name):
        world.reset()
        world.send(WRITES[name], half := HalfCommitted(number, shown))
        pauses.on_pause = half.finish
        seen = answer(read, world.send(READS[read], half))
        for key in {*seen, *before[read], *after[read]}:
            assert seen.get(key) in (before[read].get(key), after[read].get(key)), f"{read} saw only writes {shown}"


@pytest.mark.parametrize("name", dict.fromkeys([*sample(WRITES, quick=12, seed="half"), *OF_MESSAGES]))
def test_worker_and_caches_recover_from_seeing_half(world, pauses, name):
    cases = halves(world, name)
    wanted, after = body(world.send(READS["search"])), world.outcome()
    for number, shown in sample(cases, quick=3 if name in OF_MESSAGES else 1, seed=name):
        world.reset()
        world.send(WRITES[name], half := HalfCommitted(number, shown))
        pauses.on_pause = half.finish
        with world.process(half) as rig:
            for read in ("search", "search_messages"):
                READS[read].send(rig.api, world.names)
            rig.drain()
            half.finish()
            assert body(READS["search"].send(rig.api, world.names)) == wanted
        assert_same(world.outcome(), after, f"the worker saw only writes {shown}")
