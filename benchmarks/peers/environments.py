"""The peers' own environments under .tools/, made from the pins in requirements/."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Missing, progress
from tests.support.processes import OFFLINE_ENVIRONMENT, ROOT

_TOOLS = ROOT / ".tools"
_CONDA_PYTHON = _TOOLS / "python3.13"
_IS_SUITABLE = "import sqlite3, sys; sqlite3.Connection.enable_load_extension; sys.exit(sys.version_info < (3, 12))"
_NO_TELEMETRY = {"MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false", "OTEL_SDK_DISABLED": "true"}


def variables(**settings: str) -> dict[str, str]:
    """Return the environment variables for a peer's process."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "OGX_"))}
    return inherited | OFFLINE_ENVIRONMENT | _NO_TELEMETRY | settings


def install(name: str) -> Path:
    """Return the environment's bin folder. It is made again whenever its pins have changed."""
    pins, folder = ROOT / "requirements" / f"{name}.txt", _TOOLS / name
    installed = folder / "installed"
    if not installed.exists() or installed.read_text() != pins.read_text():
        progress(f"installing {pins.name}")
        subprocess.run([_python(), "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-deps", "--requirement", pins], check=True)
        shutil.copy(pins, installed)
    return folder / "bin"


def pinned(name: str, package: str) -> str:
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return next(line.partition("==")[2] for line in lines if line.startswith(f"{package}=="))


def _python() -> str:
    for candidate in _candidates():
        # Run, not looked up: a version manager's shim can be on PATH with no Python behind it.
        if (
            shutil.which(candidate)
            and not subprocess.run([candidate, "-c", _IS_SUITABLE], capture_output=True).returncode
        ):
            return candidate
    raise Missing(
        "the peers need Python 3.12 or newer (for ogx) whose sqlite3 can load extensions (for LangGraph), and none "
        "was found. Put one on PATH as python3.13, or install micromamba, which then fetches conda-forge's."
    )


def _candidates() -> Iterator[str]:
    conda_python = str(_CONDA_PYTHON / "bin/python3.13")
    yield from (sys.executable, conda_python, "python3.13", "python3.12", "python3.14", "python3", "/usr/bin/python3")
    if shutil.which("micromamba"):
        progress("fetching Python from conda-forge")
        create = ["micromamba", "create", "-q", "-y", "-p", str(_CONDA_PYTHON), "-c", "conda-forge"]
        subprocess.run([*create, "python=3.13", "pip"], check=True, stdout=sys.stderr)
        yield conda_python
