"""Installed outside the checkout, `memhold serve` does the main job, and the client needs next to nothing."""

import shutil
import subprocess
import sys

import pytest

from tests.support.api import ENTRIES, Api, ok
from tests.support.processes import ROOT, run_server

pytestmark = pytest.mark.slow


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder


def from_wheel(folder, project="."):
    run("venv/bin/pip", "wheel", "--no-deps", ROOT / project, cwd=folder)
    [wheel] = folder.glob("memhold*.whl")
    return wheel


def from_git(folder, project="."):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}#subdirectory={project}"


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


CLIENT_PROGRAM = """
import sys
from memhold.client import MemoryClient
from memhold.entries.edits import StrReplace
from memhold.errors import NotFound

url, token, store = sys.argv[1:]
ann = MemoryClient(url, token).bind(store=store, scope="ann")
ann.create_entries(store, [{"path": "/memories/a", "contents": "green tea"}])
ann.update_entry(store, "/memories/a", StrReplace(old_str="green", new_str="black"))
chat = ann.create_conversation(items=[{"role": "user", "content": "hi"}])
try:
    ann.get_entry(store, "/memories/b")
except NotFound:
    found = ann.search_entries(store, "tea")[0].memory_entry.contents
    print(found, next(ann.list_items(chat.id)).role, ann.add_block_memory("7", "user", "hi").message_count)
"""


@pytest.mark.parametrize(("source", "pins"), [(from_wheel, "lowest-client.txt"), (from_git, "dev.txt")])
def test_client_works_with_httpx_and_pydantic_alone(source, pins, server, store_name, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "-c", ROOT / "requirements" / pins, source(tmp_path, "shared"), cwd=tmp_path)
    installed = {line.partition("==")[0].lower() for line in run("venv/bin/pip", "freeze", cwd=tmp_path).splitlines()}
    assert {"httpx", "pydantic"} <= installed and len(installed) <= 14
    printed = run("venv/bin/python", "-I", "-c", CLIENT_PROGRAM, server.url, server.token, store_name, cwd=tmp_path)
    assert printed == "black tea user 1\n"
