"""Random command sequences, given to `MemoryTool` and to the SDK's own tool on a disk."""

import os
import random
import re
from collections import Counter

import pytest
from anthropic.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memhold.integrations.anthropic import MemoryTool
from tests.support.api import STORE_NAME
from tests.support.clients import client_on

SEQUENCES = 200 if os.environ.get("MEMHOLD_LONG_TESTS") else 8
COMMANDS = 80
NAMES = ["a", "a", "b", "a.md", "a b", "B", ".hidden", "é销", "%2F"]
PIECES = ["x", "x", "tea", "\n", "\n", "\n\n", "\r\n", "\r", "\f", "\u2028", " ", "\t", "é", "😀", "\0", "\ufeff"]
# A folder's size is the disk's business in the SDK's tool: the first line, and those that end with a slash.
FOLDER_SIZE = re.compile(r"(?<=excluding hidden items:\n)[^\t]+|(?<=\n)[^\t\n]+(?=\t[^\n]*/(?:\n|$))")


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 2, 6, 12, 12, 700])))


def random_path(rng, files, known):
    if files and rng.random() < known:
        path = rng.choice(sorted(files))
        if rng.random() < 0.25:
            path = path.rpartition("/")[0]
    else:
        path = "/".join(["/memories", *rng.choices(NAMES, k=rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]))])
    if rng.random() < 0.15:
        endings = [path + ending for ending in ("/", "/.", "/..", "/../b", "/x/..", "/a", "/../../..")]
        return rng.choice([*endings, path.replace("s/", "s//"), path.replace("s/", "s"), path[1:], "/etc/x", ""])
    return path


def random_command(rng, files):
    name = rng.choice(["create"] * 3 + ["view"] * 3 + ["str_replace", "insert", "rename"] * 2 + ["delete"])
    path = random_path(rng, files, 0.1 if name == "create" else 0.8)
    text = files.get(path, "x")
    start = rng.randint(0, len(text))
    return {"command": name} | {
        "create": {"path": path, "file_text": random_text(rng)},
        "view": {"path": path, "view_range": rng.choices(range(-2, 6), k=rng.choice([0, 0, 1, 2, 2, 3])) or None},
        "str_replace": {"path": path, "old_str": text[start : start + rng.randint(0, 8)], "new_str": random_text(rng)},
        "insert": {"path": path, "insert_line": rng.randint(-1, 4), "insert_text": random_text(rng)},
        "rename": {"old_path": path, "new_path": random_path(rng, files, 0.15)},
        "delete": {"path": path},
    }[name]


def outcome(tool, command):
    """Return the reply, or None for a failure."""
    try:
        reply = tool.call(command)
    except ToolError:
        return None
    return FOLDER_SIZE.sub("-", reply) if reply.startswith("Here're") else reply


def files_on_disk(base):
    return {f"/{file.relative_to(base)}": file.read_bytes().decode() for file in base.rglob("*") if file.is_file()}


def test_both_tools_give_the_same_files_replies_and_failures(api, tmp_path):
    client, seen = client_on(api), Counter()
    for seed in range(SEQUENCES):
        rng, scope, base = random.Random(seed), f"user-{seed}", tmp_path / f"disk-{seed}"
        theirs, ours = BetaLocalFilesystemMemoryTool(str(base)), MemoryTool(client, store=STORE_NAME, scope=scope)
        files = {}
        for step in range(COMMANDS):
            command = random_command(rng, files)
            expected = outcome(theirs, command)
            assert outcome(ours, command) == expected, (seed, step, command)
            files = files_on_disk(base)
            stored = client.list_entries(STORE_NAME, scope=scope, with_contents=True)
            assert {entry.path: entry.contents for entry in stored} == files, (seed, step, command)
            seen[command["command"], expected is not None] += 1
    # Each of the six commands has both succeeded and failed, many times.
    assert len(seen) == 12
    assert min(seen.values()) >= 5, seen


@pytest.mark.parametrize("size", [0, 1, 1023, 1024, 1025, 1536, 2047, 10_240, 262_144])
def test_a_files_size_is_written_the_same(api, tmp_path, size):
    tools = BetaLocalFilesystemMemoryTool(str(tmp_path)), MemoryTool(client_on(api), store=STORE_NAME, scope="ann")
    for tool in tools:
        tool.call({"command": "create", "path": "/memories/a", "file_text": "x" * size})
    theirs, ours = (tool.call({"command": "view", "path": "/memories"}).split("\n")[-1] for tool in tools)
    assert ours == theirs


def test_moving_a_folder_into_itself_fails_and_leaves_the_same_folders(api, tmp_path):
    tools = BetaLocalFilesystemMemoryTool(str(tmp_path)), MemoryTool(client_on(api), store=STORE_NAME, scope="ann")
    commands = [
        {"command": "create", "path": "/memories/a/file", "file_text": "x"},
        {"command": "rename", "old_path": "/memories/a", "new_path": "/memories/a/b/c"},
        {"command": "view", "path": "/memories"},
    ]
    theirs, ours = ([outcome(tool, command) for command in commands] for tool in tools)
    assert ours == theirs
    assert ours[1] is None
