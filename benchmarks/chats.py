"""One scope of 6,000 messages, and one of 100,000: search, recall, a restart and memory."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.corpus import Note, Prose
from benchmarks.embedded import TOP_K, Embedded
from benchmarks.timing import Times, timed
from benchmarks.workload import CONVERSATIONS, NATIVE_STORE, SCOPE
from tests.support.processes import run_server

_SIZES = (6_000, 100_000)
_MOST_MEGABYTES = 300
_MESSAGES_PER_CHAT, _HISTORY_TOKENS = 500, 2000
_WARM_UP_CALLS, _CALLS = 20, 200
_PEAK = "the server's peak memory, MB"


class _Caller:
    def __init__(self, memhold: Embedded, prose: Prose, notes: Sequence[Note]) -> None:
        self._http, self._prose, self._notes = memhold.connect(SCOPE), prose, notes
        self._chat = ""

    def load(self) -> None:
        for start in range(0, len(self._notes), _MESSAGES_PER_CHAT):
            self._chat = self._http.send("POST", CONVERSATIONS)["id"]
            self._append([note["contents"] for note in self._notes[start : start + _MESSAGES_PER_CHAT]])

    def search(self) -> float:
        return self._ask("conversations:search", "results", top_k=TOP_K)

    def recall(self) -> float:
        return self._ask("recall", "sources")

    def turn(self) -> float:
        """Append a turn's two messages, and time the next turn's recall."""
        self._append([self._prose.text(), self._prose.text()])
        return self._ask("recall", "sources", conversation_id=self._chat, history_tokens=_HISTORY_TOKENS)

    def times(self, call: Callable[[], float]) -> str:
        self._http.reopen()
        return " / ".join(map(report.figure, Times.of([call() for _ in range(_WARM_UP_CALLS + _CALLS)][-_CALLS:])))

    def _append(self, texts: Sequence[str]) -> None:
        items = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]
        self._http.send("POST", f"{CONVERSATIONS}/{self._chat}/items", items=items)

    def _ask(self, route: str, found: str, **fields: object) -> float:
        def ask(query: str) -> None:
            reply = self._http.send("POST", f"{NATIVE_STORE}/{route}", query=query, **fields)
            assert reply[found], "nothing was found, so the time would mean nothing"

        return timed(partial(ask, self._prose.question(self._notes)))


def run() -> None:
    small, large = map(_measure, _SIZES)
    report.table(
        ["One scope", *(f"{size:,} messages" for size in _SIZES)], [[name, small[name], large[name]] for name in small]
    )
    if isinstance(peak := large[_PEAK], float):
        report.paragraph(report.verdict(f"Under {_MOST_MEGABYTES} MB", peak < _MOST_MEGABYTES))


def _measure(size: int) -> dict[str, object]:
    report.progress(f"{size:,} messages")
    prose = Prose(seed=6)
    notes = prose.notes(size)
    with tempfile.TemporaryDirectory() as folder:
        with run_server(Path(folder)) as server:
            memhold = Embedded(server)
            caller = _Caller(memhold, prose, notes)
            figures: dict[str, object] = {
                "messages appended a second, until all are indexed": (
                    size / (timed(caller.load) + timed(memhold.settle)) * 1000
                ),
                "search, p50 / p95 ms": caller.times(caller.search),
                "recall, p50 / p95 ms": caller.times(caller.recall),
                "recall with a window, right after an append, p50 / p95 ms": caller.times(caller.turn),
            }
            memhold.settle()
            figures[_PEAK] = memhold.peak_megabytes() or "unknown"
        with run_server(Path(folder)) as server:
            memhold = Embedded(server, memhold.token)
            caller = _Caller(memhold, prose, notes)
            figures["the first search after a restart, ms"] = caller.search()
            caller.times(caller.recall)
            figures["peak memory after a restart, only searching, MB"] = memhold.peak_megabytes() or "unknown"
    return figures
