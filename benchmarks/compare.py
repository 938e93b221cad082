"""Memhold beside its peers: entries beside Mem0 and LangGraph, and conversations beside ogx."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import TypeVar

from benchmarks import report
from benchmarks.connection import Connection
from benchmarks.corpus import Note, Prose
from benchmarks.embedded import Embedded, run_embedded
from benchmarks.peers import libraries, ogx
from benchmarks.peers.environments import pinned
from benchmarks.timing import StealMeter, Times, Turn, each_timed, in_turns

T = TypeVar("T")

_MEMHOLD, _SEMANTIC = "Memhold", "Memhold `--semantic`"
_SCOPE = "ann"
_SMALL, _LARGE = 600, 6000
# The first round is a warm-up. A round of writes is long enough for the indexer to be at work during it.
_ROUNDS, _READS, _WRITES = 7, 50, 400
# Search's targets judge its p95 too. Of 300 calls that is the fifteenth slowest, which one hiccup of the machine moves.
_SEARCH_ROUNDS = 21
_PAGE = 20


class _MemholdEntries:
    def __init__(self, memhold: Embedded) -> None:
        self._memhold = memhold

    def load(self, notes: Sequence[Note]) -> None:
        self._memhold.load(_SCOPE, notes)

    def create(self, notes: Sequence[Note]) -> list[float]:
        return self._turn(self._memhold.create, notes)

    def search(self, queries: Sequence[str]) -> list[float]:
        return self._turn(self._memhold.search, queries)

    def _turn(self, call: Callable[[str, T], object], inputs: Sequence[T]) -> list[float]:
        self._memhold.http.reopen()
        times = each_timed(partial(call, _SCOPE), inputs)
        self._memhold.settle()
        return times


class _Conversation:
    def __init__(self, http: Connection) -> None:
        self._http = http
        self._items = f"/v1/conversations/{http.send('POST', '/v1/conversations')['id']}/items"

    def append(self, texts: Sequence[str]) -> list[float]:
        self._http.reopen()
        return each_timed(self._append, texts)

    def read(self, limits: Sequence[int]) -> list[float]:
        self._http.reopen()
        return each_timed(self._read, limits)

    def _append(self, text: str) -> None:
        item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
        self._http.send("POST", self._items, items=[item])

    def _read(self, limit: int) -> None:
        assert len(self._http.send("GET", self._items, limit=limit)["data"]) == limit


def entries() -> None:
    prose = Prose(seed=1)
    steal = {_SMALL: StealMeter(), _LARGE: StealMeter()}
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        stores: dict[str, _MemholdEntries | libraries.Library] = {
            _MEMHOLD: _MemholdEntries(stack.enter_context(run_embedded())),
            _SEMANTIC: _MemholdEntries(stack.enter_context(run_embedded("--semantic"))),
            "LangGraph": stack.enter_context(libraries.run_library("langgraph")),
            "Mem0": stack.enter_context(libraries.run_library("mem0")),
        }
        notes: list[Note] = []

        def search_at(size: int) -> dict[str, Times]:
            report.progress(f"loading and searching {size:,} entries")
            more = prose.notes(size - len(notes))
            notes.extend(more)
            list(pool.map(lambda store: store.load(more), stores.values()))
            turns: dict[str, Turn[str]] = {name: store.search for name, store in stores.items()}
            turns[_MEMHOLD] = steal[size].around(turns[_MEMHOLD])
            return in_turns(turns, prose.questions(notes, _SEARCH_ROUNDS * _READS), per_round=_READS)

        small = search_at(_SMALL)
        notes += (created := prose.notes(_ROUNDS * _WRITES))
        create = in_turns({name: store.create for name, store in stores.items()}, created, per_round=_WRITES)
        large = search_at(_LARGE)
    _print(
        [
            *_rows(f"search, {_SMALL:,} entries", small, 2, p95_too=True),
            *_rows(f"search, {_LARGE:,} entries", large, 4, p95_too=True),
            *_rows("create an entry", create, 5),
        ]
    )
    version = partial(pinned, libraries.ENVIRONMENT)
    report.paragraph(
        f"Mem0 {version('mem0ai')} and langgraph-checkpoint-sqlite {version('langgraph-checkpoint-sqlite')} run in "
        "process, and embed every text and query. Memhold answers over HTTP, and by default embeds nothing. With "
        "`--semantic` it embeds a query during the search, and an entry after the create has been answered."
    )
    if any(meter.share for meter in steal.values()):
        shares = " and ".join(f"{meter.share:.0%} at {size:,} entries" for size, meter in steal.items())
        report.paragraph(f"The hypervisor's steal time, as a share of the time of Memhold's searches, was {shares}.")


def conversations() -> None:
    prose = Prose(seed=2)
    with run_embedded() as memhold, ogx.run_ogx() as peer:
        both = {_MEMHOLD: _Conversation(memhold.connect(_SCOPE)), "ogx": _Conversation(peer)}
        # Few items, since ogx slows as a conversation grows.
        texts = [prose.text() for _ in range(_ROUNDS * _READS)]
        append = in_turns({name: each.append for name, each in both.items()}, texts, per_round=_READS)
        read = in_turns({name: each.read for name, each in both.items()}, [_PAGE] * len(texts), per_round=_READS)
    _print([*_rows("append an item", append, 3), *_rows(f"list {_PAGE} items", read, 3)])
    report.paragraph(
        f"ogx {pinned(ogx.ENVIRONMENT, 'ogx')} checks no token, and does not sync each commit. Memhold does both."
    )


def _rows(call: str, times: dict[str, Times], target: int, *, p95_too: bool = False) -> Iterator[list[object]]:
    peers = [each for name, each in times.items() if name not in (_MEMHOLD, _SEMANTIC)]
    best = Times(min(each.p50 for each in peers), min(each.p95 for each in peers))
    for name, each in times.items():
        ratios = best.p50 / each.p50, best.p95 / each.p95
        faster = f"{ratios[0]:.1f} / {ratios[1]:.1f}" if name in (_MEMHOLD, _SEMANTIC) else ""
        met = min(ratios if p95_too else ratios[:1]) >= target
        verdict = report.verdict(f"{target}, p95 too" if p95_too else str(target), met)
        yield [call, name, *each, faster, verdict] if name == _MEMHOLD else ["", name, *each, faster, ""]


def _print(rows: list[list[object]]) -> None:
    report.table(["Call", "Product", "p50 ms", "p95 ms", "Times the fastest peer's speed, p50 / p95", "Target"], rows)
