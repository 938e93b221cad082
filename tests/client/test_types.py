"""What a user's type checker sees."""

import subprocess
import sys

from tests.support.processes import ROOT

USER_CODE = """
from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from memhold.client import AsyncMemoryClient, MemoryClient
from memhold.api.databricks.entry_models import Entry


async def use(blocking: MemoryClient, waiting: AsyncMemoryClient) -> None:
    assert_type(blocking.bind(scope="ann").get_entry("a.b.c", "/memories/a"), Entry)
    assert_type(await waiting.get_entry("a.b.c", path="/memories/a"), Entry)
    assert_type(blocking.list_entries("a.b.c"), Iterator[Entry])
    assert_type(waiting.list_scopes("a.b.c"), AsyncIterator[str])
    assert_type(blocking.get_entry(store="a.b.c", path="/memories/a"), Entry)
    assert_type(blocking.bind(store="a.b.c").recall("tea?", max_tokens=50).context, str)
    assert_type(await waiting.bind(store="a.b.c").create_entry("/memories/a", "tea"), Entry)
    assert_type(waiting.bind(store="a.b.c").list_entries(), AsyncIterator[Entry])
    # In strict mode, each of these comments is an error unless its line has one.
    blocking.get_entry("a.b.c", "/memories/a", scoep="ann")  # type: ignore[call-overload]
    blocking.recall()  # type: ignore[call-overload]
    blocking.recall("tea?", max_tokens="50")  # type: ignore[call-overload]
    blocking.create_token(scope=None)  # type: ignore[arg-type]
    waiting.delete_store("a.b.c")  # type: ignore[unused-coroutine]
"""


def test_both_clients_are_typed_from_one_description():
    # The project's own cache would be spoilt by a run with other options.
    options = ["--strict", "--config-file=", "--follow-imports=silent", "--cache-dir", ROOT / ".mypy_cache/client"]
    command = [sys.executable, "-m", "mypy", *options, "-c", USER_CODE]
    done = subprocess.run(command, cwd=ROOT / "shared", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
