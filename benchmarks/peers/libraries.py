"""Mem0 and LangGraph. `host.py` times each in its own process, so the pipe to it costs them nothing."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.corpus import Note, model_file
from benchmarks.peers import environments
from tests.support.processes import ROOT

ENVIRONMENT = "peer-stores"


class Library:
    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self._process = process
        self._log = log

    def load(self, notes: Sequence[Note]) -> None:
        """Not timed. All the products load at once, so more threads would only spin."""
        self._ask("create", notes, threads=1)

    def create(self, notes: Sequence[Note]) -> list[float]:
        return self._ask("create", notes)

    def search(self, queries: Sequence[str]) -> list[float]:
        return self._ask("search", queries)

    def _ask(self, operation: str, inputs: Sequence[object], threads: int = 0) -> list[float]:
        assert self._process.stdin and self._process.stdout
        print(json.dumps([operation, inputs, threads]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise RuntimeError(f"a peer failed:\n{self._log.read_text()}")
        times: list[float] = json.loads(reply)
        return times


@contextmanager
def run_library(name: str) -> Iterator[Library]:
    python = environments.install(ENVIRONMENT) / "python"
    model = model_file("tokenizer.json"), model_file("onnx/model_quantized.onnx")
    with (
        tempfile.TemporaryDirectory() as folder,
        (log := Path(folder, "log")).open("w") as errors,
        subprocess.Popen(
            [python, "-m", "benchmarks.peers.host", name, folder, *model],
            cwd=ROOT,
            env=environments.variables(MEM0_DIR=folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            yield Library(process, log)
        finally:
            process.terminate()
