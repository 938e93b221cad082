"""Measure Memhold, and print Markdown for docs/performance.md, which gives the method."""

import argparse
import os
import platform
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

from benchmarks import chats, clients, cold_start, compare, costs, report, routes, scale
from benchmarks.timing import each_timed
from tests.support.built import why_not_buildable
from tests.support.processes import OFFLINE_ENVIRONMENT

_START_UP_TARGET = 3
# The other samples load more by design: numpy for a search, and the SDK for MCP.
_REFERENCE_FAMILIES = ("stores", "entries", "conversations", "items", "block_memory")


def _start_up() -> None:
    if reason := why_not_buildable():
        raise report.Missing(reason)
    figures = cold_start.run()

    def row(name: str) -> list[object]:
        ratio = figures[cold_start.USUAL] / figures[name]
        verdict = report.verdict(str(_START_UP_TARGET), ratio >= _START_UP_TARGET)
        return [name, figures[name], f"{ratio:.1f}", verdict if name in _REFERENCE_FAMILIES else ""]

    report.table(["First request", "Start-up CPU, ms", "Times faster", "Target"], map(row, figures))


SECTIONS: dict[str, tuple[str, Callable[[], None]]] = {
    "entries": ("Entries, beside Mem0 and LangGraph", compare.entries),
    "conversations": ("Conversations, beside ogx", compare.conversations),
    "start-up": ("Start-up of the Lambda functions", _start_up),
    "costs": ("Round trips, capacity units and dollars", costs.run),
    "routes": ("Every route", routes.run),
    "clients": ("The client, MCP and the command line", clients.run),
    "scale": ("Large scopes", scale.run),
    "chats": ("Searching and recalling in long histories", chats.run),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; all by default")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(SECTIONS)}")
    # The default server is measured, whatever the shell has set.
    for name in [name for name in os.environ if name.startswith("MEMHOLD_")]:
        del os.environ[name]
    os.environ.update(OFFLINE_ENVIRONMENT)

    report.paragraph(
        f"Measured on {os.cpu_count()} {platform.machine()} cores under {platform.system()}, with Python "
        f"{platform.python_version()} and SQLite {sqlite3.sqlite_version}. The load average was "
        f"{os.getloadavg()[0]:.1f} at the start, and a synced write of 4 KB took {_sync_ms():.2f} ms."
    )
    all_measured = True
    for name in names:
        title, section = SECTIONS[name]
        started = time.monotonic()
        report.paragraph(f"### {title}")
        try:
            section()
        except report.Missing as missing:
            all_measured = False
            report.paragraph(f"**Not measured:** {missing}")
        report.progress(f"{name} took {time.monotonic() - started:.0f} s")
    return 0 if all_measured else 1


def _sync_ms() -> float:
    """Every write waits for one, so the disk decides much of a write's time."""
    with tempfile.TemporaryFile(buffering=0) as file:

        def sync(page: bytes) -> None:
            os.pwrite(file.fileno(), page, 0)
            os.fsync(file.fileno())

        return median(each_timed(sync, [os.urandom(4096) for _ in range(50)]))


if __name__ == "__main__":
    sys.exit(main())
