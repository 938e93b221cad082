"""What calls would cost on AWS: round trips and capacity units counted at the table interface, then priced."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from benchmarks import report
from benchmarks.corpus import Prose
from benchmarks.embedded import TOP_K, mint_app_token
from benchmarks.workload import NATIVE_STORE
from memhold.entries.models import MAX_BATCH_ENTRIES
from memhold.runtime.backends import open_embedded
from memhold.settings import Settings
from tests.support.api import ENTRIES, Api, ok
from tests.support.meter import Usage, forget_callers, metered
from tests.support.processes import ADMIN_TOKEN
from tests.support.rig import Clock, Rig
from tests.support.seeding import bound
from tests.support.template import Template

# Dollars for a million, in us-east-1, on demand, on arm64.
_WRITE_UNITS, _READ_UNITS, _API_CALLS, _INVOCATIONS, _GB_SECONDS = 0.625, 0.125, 1.0, 0.2, 13.3334
# An event costs $1.00 a GB, and counts as at least 12 KB.
_AGENTCORE_EVENTS, _AGENTCORE_RETRIEVALS = 12.0, 500.0
# Assumed, since nothing runs on AWS: the milliseconds of one round trip, boto3's own work included.
_USUAL_TRIP_MS, _SLOW_TRIP_MS = 5, 10

_WRITES, _SEARCHED_ENTRIES, _CALLS, _COLD_CALLS = 1000, 10_000, 200, 30
_RECALLED_MESSAGES, _MESSAGES_PER_CHAT = 6000, 100
# Leases last until they are forgotten, so that the counts do not depend on the machine's speed.
_SETTINGS = Settings(admin_token=ADMIN_TOKEN, lease_seconds=3600)


class Cost(NamedTuple):
    round_trips: float = 0.0
    read_units: float = 0.0
    write_units: float = 0.0
    cpu_ms: float = 0.0
    invocations: float = 0.0

    def dollars_per_million(self, trip_ms: int) -> float:
        megabytes: int = Template().functions["entries"]["MemorySize"]
        gb_seconds = megabytes / 1024 * (self.cpu_ms + self.round_trips * trip_ms) / 1000
        table = self.read_units * _READ_UNITS + self.write_units * _WRITE_UNITS
        return table + self.invocations * _INVOCATIONS + gb_seconds * _GB_SECONDS


class Call(NamedTuple):
    name: str
    live: Sequence[Cost]
    expired: Sequence[Cost]
    most_round_trips: int
    most_units: tuple[int, str] | None
    agentcore_price: float | None = None
    background: Cost = Cost()


class _Function:
    """One function's process: its own caches, and a meter on its tables."""

    def __init__(self, rig: Rig, usage: Usage) -> None:
        self.rig = rig
        self._usage = usage

    def cost(self, work: Callable[[], object], *, leases_expired: bool = False) -> Cost:
        if leases_expired:
            forget_callers(self.rig.backend)
        self._usage.reset()
        with patch("memhold.recall.service._THREADS", self._usage.chain):
            started = time.process_time()
            work()
            cpu_ms = (time.process_time() - started) * 1000
        return Cost(self._usage.chain.length, self._usage.read_units, self._usage.write_units, cpu_ms, 1)

    def costs(self, call: Callable[[], object]) -> tuple[list[Cost], list[Cost]]:
        """Return the costs with live leases, and with expired ones."""
        call()
        pairs = [(self.cost(call), self.cost(call, leases_expired=True)) for _ in range(_CALLS)]
        return [live for live, _ in pairs], [expired for _, expired in pairs]

    def write_costs(self, write: Callable[[], object]) -> tuple[list[Cost], list[Cost], Cost]:
        """Also return one write's share of the indexing, at one stream record a batch."""
        costs: tuple[list[Cost], list[Cost]] = [], []
        background = []
        for number in range(_WRITES):
            expired = bool(number % 2)
            costs[expired].append(self.cost(write, leases_expired=expired))
            while records := self.rig.take_changes():
                background += [self.cost(partial(self.rig.worker.handle, [record])) for record in records]
        background.append(self.cost(self.rig.settle))
        return *costs, Cost(*(sum(column) / _WRITES for column in zip(*background, strict=True)))


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tables = open_embedded(Path(folder), _SETTINGS, Clock())
        with Rig(tables) as plain:
            token, prose = mint_app_token(plain.api), Prose(seed=3)

        @contextmanager
        def function(scope: str) -> Iterator[tuple[_Function, Api]]:
            backend, usage = metered(tables, _SETTINGS)
            with Rig(backend, tables) as rig:
                yield _Function(rig, usage), bound(rig.api.using(token), scope)

        with function("writer") as (warm, api):
            calls = [*_entry_calls(warm, api, prose), *_item_calls(warm, api, prose)]
        calls += _search_calls(lambda: function("reader"), prose)
        with function("talker") as (warm, api):
            calls.append(_recall_call(warm, api, prose))
    _print_counts(calls)
    _print_dollars(calls)


def _entry_calls(function: _Function, api: Api, prose: Prose) -> Iterator[Call]:
    rig, first = function.rig, prose.note()
    ok(api.post(ENTRIES, **first))
    rig.drain()
    get = function.costs(lambda: ok(api.get(f"{ENTRIES}:get", path=first["path"])))
    yield Call("get an entry", *get, 3, (1, "read"))

    live, expired, indexing = function.write_costs(lambda: ok(api.post(ENTRIES, **prose.note())))
    yield Call("create an entry", live, expired, 3, (13, "write"), _AGENTCORE_EVENTS, indexing)


def _item_calls(function: _Function, api: Api, prose: Prose) -> Iterator[Call]:
    items = f"/v1/conversations/{ok(api.post('/v1/conversations'))['id']}/items"

    def append(count: int) -> None:
        ok(api.post(items, items=[{"role": "user", "content": prose.text()} for _ in range(count)]))

    for name, count in (("append a message", 1), ("append two messages", 2)):
        live, expired, indexing = function.write_costs(partial(append, count))
        yield Call(name, live, expired, 4, (14, "write"), count * _AGENTCORE_EVENTS, indexing)
    yield Call("list 20 items", *function.costs(lambda: ok(api.get(items, limit=20))), 4, (6, "read"))


def _search_calls(start: Callable[[], AbstractContextManager[tuple[_Function, Api]]], prose: Prose) -> Iterator[Call]:
    notes = prose.notes(_SEARCHED_ENTRIES)

    def search(api: Api) -> None:
        assert ok(api.post(f"{ENTRIES}:search", query=prose.question(notes), top_k=TOP_K))["results"]

    def first_search() -> Cost:
        with start() as (cold, api):
            return cold.cost(partial(search, api))

    with start() as (indexer, api):
        for first in range(0, len(notes), MAX_BATCH_ENTRIES):
            ok(api.post(f"{ENTRIES}:batchCreate", entries=notes[first : first + MAX_BATCH_ENTRIES]))
            indexer.rig.drain()
    with start() as (warm, api):
        name = f"search {_SEARCHED_ENTRIES:,} entries, warm function"
        yield Call(name, *warm.costs(partial(search, api)), 5, (20, "read"), _AGENTCORE_RETRIEVALS)
    cold = [first_search() for _ in range(_COLD_CALLS)]
    yield Call("the same, nothing cached", cold, cold, 7, (80, "read"), _AGENTCORE_RETRIEVALS)


def _recall_call(function: _Function, api: Api, prose: Prose) -> Call:
    notes, said = prose.notes(MAX_BATCH_ENTRIES), prose.notes(_RECALLED_MESSAGES)
    ok(api.post(f"{ENTRIES}:batchCreate", entries=notes))
    for first in range(0, len(said), _MESSAGES_PER_CHAT):
        items = [{"role": "user", "content": note["contents"]} for note in said[first : first + _MESSAGES_PER_CHAT]]
        chat = ok(api.post("/v1/conversations"))["id"]
        ok(api.post(f"/v1/conversations/{chat}/items", items=items))
        function.rig.drain()

    def recall() -> None:
        reply = api.post(
            f"{NATIVE_STORE}/recall", query=prose.question(said), conversation_id=chat, history_tokens=2000
        )
        assert ok(reply)["items"]

    name = f"recall from {_RECALLED_MESSAGES:,} messages, with a window"
    return Call(name, *function.costs(recall), 6, None, _AGENTCORE_RETRIEVALS)


def _total(costs: Sequence[Cost], background: Cost) -> Cost:
    return Cost(*(mean(column) + more for column, more in zip(zip(*costs, strict=True), background, strict=True)))


def _print_counts(calls: Sequence[Call]) -> None:
    def row(call: Call) -> list[object]:
        live, expired = _total(call.live, call.background), _total(call.expired, call.background)
        trips = [int(max(cost.round_trips for cost in costs)) for costs in (call.live, call.expired)]
        most, kind = call.most_units or (0, "")
        return [
            call.name,
            "{} / {}".format(*trips),
            report.verdict(str(call.most_round_trips), trips[1] <= call.most_round_trips),
            f"{live.read_units:.1f} / {expired.read_units:.1f}",
            f"{live.write_units:.1f}",
            report.verdict(f"{most} {kind}", getattr(live, f"{kind}_units") <= most) if most else "",
        ]

    header = ["Call", "Most sequential round trips, leases live / expired", "Target", "Mean read units, live / expired"]
    report.table([*header, "Mean write units", "Target"], map(row, calls))


def _print_dollars(calls: Sequence[Call]) -> None:
    def row(call: Call) -> list[object]:
        usual = _API_CALLS + _total(call.live, call.background).dollars_per_million(_USUAL_TRIP_MS)
        dear = _API_CALLS + _total(call.expired, call.background).dollars_per_million(_SLOW_TRIP_MS)
        if (price := call.agentcore_price) is None:
            return [call.name, usual, dear, "", ""]
        return [call.name, usual, dear, price, f"{price / usual:.1f} / {price / dear:.1f}"]

    usual, dear = f"live leases, {_USUAL_TRIP_MS} ms a round trip", f"expired leases, {_SLOW_TRIP_MS} ms"
    header = ["Dollars per million", f"Memhold: {usual}", f"Memhold: {dear}", "AgentCore Memory", "Times cheaper"]
    report.table(header, map(row, calls))
