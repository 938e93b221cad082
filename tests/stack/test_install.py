"""Installed outside the checkout, `memhold serve` does the main job."""

import shutil
import subprocess
import sys

import pytest

from tests.support.api import ENTRIES, Api, ok
from tests.support.processes import ROOT, run_server


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder


def from_wheel(folder):
    run("venv/bin/pip", "wheel", "--no-deps", ROOT, cwd=folder)
    [wheel] = folder.glob("memhold-*.whl")
    return wheel


def from_git(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_installed_server_saves_and_finds(source, folder, tmp_path):
    # The second install finds the first one's dependencies. They come from the package's own list, at the pins.
    run("venv/bin/pip", "uninstall", "--yes", "memhold", cwd=folder)
    pins = ["--constraint", ROOT / "requirements/runtime.txt"]
    run("venv/bin/pip", "install", "--no-compile", *pins, source(folder), cwd=folder)

    with run_server(tmp_path, command=[folder / "venv/bin/memhold"], environment={"PYTHONPATH": ""}) as server:
        api = Api.at(server.url)
        api.create_store()
        api.save("/memories/drinks", "Ann drinks green tea.")
        api.save("/memories/pets", "Ann has a cat.")
        [found] = ok(api.post(f"{ENTRIES}:search", scope="ann", query="drinking"))["results"]
        assert found["memory_entry"]["path"] == "/memories/drinks"
        assert [api.get(page).status_code for page in ("/docs", "/openapi.json", "/console")] == [200] * 3
