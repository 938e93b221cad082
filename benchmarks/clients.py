"""The ways in besides plain HTTP: the Python client, MCP and the command line."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks import report
from benchmarks.connection import Connection
from benchmarks.timing import each_timed
from benchmarks.workload import COLUMNS, SCOPE, Workload, both_sizes
from memhold.client import MemoryClient
from tests.support.api import STORE_NAME
from tests.support.mcp import message

_COMMAND_RUNS = 7

_TOOLS: dict[str, Callable[[Workload], dict[str, object]]] = {
    "search_memory": lambda w: {"query": w.question()},
    "list_memories": lambda w: {},
    "get_memory": lambda w: {"path": w.some_path()},
    "save_memory": lambda w: w.note(),
    "update_memory": lambda w: {"path": w.some_path(), "insert": {"insert_text": w.prose.text()}},
    "delete_memory": lambda w: {"path": w.new_entry()},
}
_METHODS: dict[str, Callable[[Workload, MemoryClient], Callable[[], object]]] = {
    "search_entries": lambda w, client: partial(client.search_entries, STORE_NAME, w.question()),
    "list_entries": lambda w, client: lambda: list(client.list_entries(STORE_NAME)),
    "get_entry": lambda w, client: partial(client.get_entry, STORE_NAME, w.some_path()),
    "create_entry": lambda w, client: partial(client.create_entry, STORE_NAME, **w.note()),
    "create_items": lambda w, client: partial(client.create_items, w.conversation.rpartition("/")[2], [w.message()]),
}


def run() -> None:
    with both_sizes() as sizes, ExitStack() as stack:
        clients = {w: stack.enter_context(MemoryClient(w.memhold.server.url, w.memhold.token)) for w in sizes}

        def method_call(name: str, w: Workload) -> Callable[[], object]:
            return _METHODS[name](w, clients[w].bind(store=STORE_NAME, scope=SCOPE))

        rows = [sizes.row(f"client `{name}`", partial(method_call, name)) for name in _METHODS]
        rows += [sizes.row(f"MCP `{name}`", partial(_tool_call, name)) for name in _TOOLS]
        report.table(["Call", *COLUMNS], rows)
        _commands(sizes.usual)


def _tool_call(tool: str, w: Workload) -> Callable[[], object]:
    headers, body = message("tools/call", {"name": tool, "arguments": _TOOLS[tool](w)})
    http = Connection(w.memhold.server.url, w.memhold.headers(SCOPE) | headers)
    http.reopen()

    def call() -> None:
        result = http.send("POST", "/mcp", **body)["result"]
        assert not result.get("isError"), result

    return call


def _commands(w: Workload) -> None:
    place = ["--store", STORE_NAME, "--scope", SCOPE]
    commands = {
        "Python alone": ["-c", ""],
        "`memhold --help`": ["-m", "memhold", "--help"],
        "`memhold search`": ["-m", "memhold", "search", w.question(), *place],
    }
    run = partial(subprocess.run, env=w.memhold.command_environment(), stdout=subprocess.DEVNULL, check=True)
    rows = [
        [name, median(each_timed(run, [[sys.executable, *arguments]] * _COMMAND_RUNS))]
        for name, arguments in commands.items()
    ]
    report.table(["Command, start to exit", "p50 ms"], rows)
