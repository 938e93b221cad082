"""Running a Markdown page's code blocks as a reader would: in order, in one shell and one Python namespace.

A comment on the line before a fence changes what is done with its block:

    <!-- not run -->    it is left out
    <!-- output -->     it is what the block before it prints; `...` stands for any text
"""

import io
import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.support.processes import OFFLINE_ENVIRONMENT, ROOT

_FENCE = re.compile(r"^(?:<!-- (not run|output) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_SHELLS = ("sh", "bash")


@dataclass
class Block:
    language: str
    code: str
    line: int
    expected_output: str | None = None


def code_blocks(page):
    """Return the page's shell and Python blocks that are meant to run. `page` is relative to the project."""
    text, blocks = (ROOT / page).read_text(encoding="utf-8"), []
    for fence in _FENCE.finditer(text):
        mark, language, code = fence.groups()
        if mark == "output":
            blocks[-1].expected_output = code
        elif mark is None and language in ("python", *_SHELLS):
            blocks.append(Block(language, code, text.count("\n", 0, fence.start(3)) + 1))
    return blocks


def run_page(page, folder, *, environment=None, names=None, replace=None):
    """Run the blocks in `folder`, and return the Python namespace and all that was printed.

    `names` starts the namespace. `replace` maps text in the code to what stands for it here, such as a server's URL.
    What a shell block exports holds for the blocks after it, Python's too.
    """
    blocks, namespace, printed = code_blocks(page), {"__name__": "__main__", **(names or {})}, []
    assert blocks, f"{page} has nothing to run"
    settings = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "MEMHOLD_HOME": str(folder)}
    with mock.patch.dict(os.environ, OFFLINE_ENVIRONMENT | settings | (environment or {})), chdir(folder):
        for block in blocks:
            code, place = block.code, f"{page}:{block.line}"
            for old, new in (replace or {}).items():
                code = code.replace(old, new)
            output = _run_shell(code, place) if block.language in _SHELLS else _run_python(code, place, namespace)
            if block.expected_output is not None:
                pattern = ".*".join(map(re.escape, " ".join(block.expected_output.split()).split("...")))
                assert re.fullmatch(pattern, " ".join(output.split())), f"{place} printed:\n{output}"
            printed.append(output)
    return namespace, "".join(printed)


def _run_python(code, place, namespace):
    with redirect_stdout(io.StringIO()) as output:
        exec(compile(code, place, "exec"), namespace)
    return output.getvalue()


def _run_shell(code, place):
    with tempfile.NamedTemporaryFile() as exported:
        script = f'set -euo pipefail\n{code}\nenv -0 > "$0"'
        command = ["bash", "-c", script, exported.name]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, f"{place} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
        os.environ.update(line.split("=", 1) for line in os.fsdecode(exported.read()).split("\0") if line)
    return done.stdout
