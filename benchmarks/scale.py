"""One scope of 10,000 entries beside one of 100,000: import, search, export, erase and memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.corpus import Note, Prose
from benchmarks.embedded import Embedded, run_embedded
from benchmarks.timing import in_turns, timed
from memhold.client.transfer.lines import FORMAT, FORMAT_VERSION
from memhold.client.transfer.writing import write_export
from tests.support.api import ENTRIES, STORE, STORE_NAME

_SMALL, _LARGE = 10_000, 100_000
_MOST_SEARCH_GROWTH, _LEAST_IMPORT_RATE, _MOST_MEGABYTES = 4, 2000, 300
_SCOPE = "ann"
_TIME = "2026-01-01T00:00:00Z"
# The first round is a warm-up.
_ROUNDS, _CALLS = 7, 50
_CALLERS, _CALLS_EACH = 16, 20
# Long enough for a small purge, and for the worker's next sweep, which starts the rewrite.
_WATCHED_SECONDS = 2.5


class _Scope:
    def __init__(self, memhold: Embedded, size: int, folder: Path) -> None:
        self.memhold = memhold
        self.size = size
        self._prose = Prose(seed=5)
        self._notes = self._prose.notes(size)
        self._source, self._export = folder / f"source-{size}.jsonl", folder / f"export-{size}.jsonl"
        write_export(self._source, _export_lines(self._notes))

    def import_(self) -> None:
        self._command("import", self._source)

    def export(self) -> None:
        self._command("export", self._export)

    def erase(self, scope: str = _SCOPE) -> None:
        self.memhold.http.reopen()
        assert self.memhold.http.send("DELETE", f"{STORE}/scopes", scope=scope)["existed"]

    def slowest_write_after_an_erase(self) -> float:
        """After a purge, however small, the server rewrites its files, and writes wait for that."""
        self.memhold.load("leaver", self._prose.notes(10))
        self.erase("leaver")
        times, end = [], time.monotonic() + _WATCHED_SECONDS
        while time.monotonic() < end:
            times.append(timed(partial(self.memhold.create, _SCOPE, self._prose.note())))
            time.sleep(0.02)
        return max(times)

    def searches(self, calls: Sequence[int], *, after_write: bool = False) -> list[float]:
        def one() -> float:
            if after_write:
                self.memhold.create(_SCOPE, self._prose.note())
            return timed(partial(self.memhold.search, _SCOPE, self._prose.question(self._notes)))

        self.memhold.http.reopen()
        times = [one() for _ in calls]
        self.memhold.settle()
        return times

    def searches_a_second(self) -> float:
        def ask(queries: Sequence[str]) -> None:
            http = self.memhold.connect(_SCOPE)
            for query in queries:
                http.send("POST", f"{ENTRIES}:search", query=query)

        shares = [self._prose.questions(self._notes, _CALLS_EACH) for _ in range(_CALLERS)]
        with ThreadPoolExecutor(_CALLERS) as callers:
            return _CALLERS * _CALLS_EACH / timed(lambda: list(callers.map(ask, shares))) * 1000

    def _command(self, name: str, file: Path) -> None:
        command = [sys.executable, "-m", "memhold", name, str(file), "--store", STORE_NAME]
        done = subprocess.run(command, env=self.memhold.command_environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def run() -> None:
    with tempfile.TemporaryDirectory() as folder, run_embedded() as small, run_embedded() as large:
        scopes = _Scope(small, _SMALL, Path(folder)), _Scope(large, _LARGE, Path(folder))
        rows = [*_import_rows(scopes), *_search_rows(scopes)]
        rows += [_row("export, s", [timed(scope.export) / 1000 for scope in scopes]), *_erase_rows(scopes)]
        if all(peaks := [scope.memhold.peak_megabytes() or 0.0 for scope in scopes]):
            rows.append(
                _row("the server's peak memory, MB", peaks, f"under {_MOST_MEGABYTES}", max(peaks) < _MOST_MEGABYTES)
            )
    report.table(["One scope", f"{_SMALL:,} entries", f"{_LARGE:,} entries", "Ratio", "Target"], rows)


def _import_rows(scopes: Sequence[_Scope]) -> list[list[object]]:
    report.progress("importing")
    imported, indexed = zip(*(_answered_and_settled(scope, scope.import_) for scope in scopes), strict=True)
    rates = [[scope.size / ms * 1000 for scope, ms in zip(scopes, times, strict=True)] for times in (imported, indexed)]
    return [
        _row("import, entries a second", rates[0], f"{_LEAST_IMPORT_RATE:,}", min(rates[0]) >= _LEAST_IMPORT_RATE),
        _row("the same, until all are indexed", rates[1]),
    ]


def _search_rows(scopes: Sequence[_Scope]) -> list[list[object]]:
    report.progress("searching")
    rows = [_row("first search, ms", [scope.searches([0])[0] for scope in scopes])]
    for name, after_write in (("search", False), ("search right after a write", True)):
        turns = {str(scope.size): partial(scope.searches, after_write=after_write) for scope in scopes}
        p50, p95 = zip(*in_turns(turns, range(_ROUNDS * _CALLS), per_round=_CALLS).values(), strict=True)
        met = p50[1] <= _MOST_SEARCH_GROWTH * p50[0]
        rows += [
            _row(f"{name}, p50 ms", p50, f"at most {_MOST_SEARCH_GROWTH} times", met),
            _row(f"{name}, p95 ms", p95),
        ]
    rates = [scope.searches_a_second() for scope in scopes]
    return [*rows, _row(f"searches a second, {_CALLERS} callers at once", rates)]


def _erase_rows(scopes: Sequence[_Scope]) -> list[list[object]]:
    report.progress("erasing")
    stalls = [scope.slowest_write_after_an_erase() for scope in scopes]
    erased, purged = zip(*(_answered_and_settled(scope, scope.erase) for scope in scopes), strict=True)
    return [
        _row("slowest write after erasing another scope, ms", stalls),
        _row("erase: the reply, ms", erased),
        _row("erase: until its rows are purged, s", [milliseconds / 1000 for milliseconds in purged]),
    ]


def _answered_and_settled(scope: _Scope, work: Callable[[], None]) -> tuple[float, float]:
    answered = timed(work)
    return answered, answered + timed(scope.memhold.settle)


def _row(name: str, values: Sequence[float], target: str = "", met: bool = False) -> list[object]:
    return [name, *values, f"{values[1] / values[0]:.1f}", target and report.verdict(target, met)]


def _export_lines(notes: Sequence[Note]) -> Iterator[dict[str, Any]]:
    yield {
        "type": "header",
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "exported_at": _TIME,
        "store": {"name": STORE_NAME},
    }
    yield from ({"type": "entry", "scope": _SCOPE, **note, "update_time": _TIME} for note in notes)
