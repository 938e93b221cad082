"""What a disk cannot show: other users, other writers, and the server's own limits."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic.tools import ToolError

from memhold.integrations.anthropic import MemoryTool
from tests.support.api import STORE_NAME
from tests.support.clients import Network, after, client_on, lose_reply


@pytest.fixture
def tool(api):
    return MemoryTool(client_on(api), store=STORE_NAME, scope="ann")


def run(tool, command, **fields):
    return tool.call({"command": command, **fields})


@pytest.mark.parametrize(
    "path", ["/memories", "/memories/", "/memories//", "/memories/.", "/memories/a/..", "/memories/..", "/", ""]
)
def test_the_top_folder_cannot_be_deleted_or_moved_in_any_spelling(api, tool, path):
    api.save("/memories/a/b.md")
    with pytest.raises(ToolError):
        run(tool, "delete", path=path)
    with pytest.raises(ToolError):
        run(tool, "rename", old_path=path, new_path="/memories/c")
    assert api.paths() == ["/memories/a/b.md"]


def test_deleting_a_folder_takes_all_of_it_and_nothing_beside_it(api, tool):
    for start in range(0, 150, 30):
        entries = [{"path": f"/memories/a/{number}"} for number in range(start, start + 30)]
        client_on(api).create_entries(STORE_NAME, entries, scope="ann")
    api.save("/memories/ab")
    api.save("/memories/a/0", scope="bob")
    run(tool, "delete", path="/memories/a")
    assert (api.paths(), api.paths("bob")) == (["/memories/ab"], ["/memories/a/0"])


def test_clearing_leaves_other_users(api, tool):
    api.save("/memories/a/.b")
    api.save("/memories/c", scope="bob")
    tool.clear_all_memory()
    assert (api.paths(), api.paths("bob")) == ([], ["/memories/c"])


def test_an_edit_keeps_the_description_and_a_rename_the_history(api, tool):
    api.save("/memories/a/b", "tea", description="Drinks")
    run(tool, "str_replace", path="/memories/a/b", old_str="tea", new_str="coffee")
    run(tool, "rename", old_path="/memories/a", new_path="/memories/c")
    versions = list(client_on(api).list_versions(STORE_NAME, "/memories/c/b", scope="ann"))
    assert (versions[0].contents, versions[0].description, versions[-1].contents) == ("coffee", "Drinks", "tea")


def test_a_folder_stays_whole_when_one_new_path_would_be_too_long(api, tool):
    paths = ["/memories/a/1", "/memories/a/" + "z" * 1000]
    for path in paths:
        api.save(path)
    with pytest.raises(ToolError, match="Nothing was moved"):
        run(tool, "rename", old_path="/memories/a", new_path="/memories/" + "b" * 100)
    assert api.paths() == paths


def test_an_edit_is_made_again_on_text_that_changed_meanwhile_and_only_once(api):
    network = Network(api)
    api.save("/memories/a", "one\n")
    network.faults = [None, after(lambda: api.save("/memories/a", "two\n", overwrite=True)), None, lose_reply]
    tool = MemoryTool(network.client(), store=STORE_NAME, scope="ann")
    run(tool, "insert", path="/memories/a", insert_line=0, insert_text="top")
    assert (api.read("/memories/a")["contents"], network.faults) == ("top\ntwo\n", [])


def test_eight_writers_lose_nothing(api, tool):
    api.save("/memories/a")
    lines = [str(number) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda line: run(tool, "insert", path="/memories/a", insert_line=0, insert_text=line), lines))
    assert sorted(api.read("/memories/a")["contents"].split()) == sorted(lines)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ({"command": "create", "path": "/memories/b"}, "file_text is required"),
        ({"command": "str_replace", "path": "/memories/a", "old_str": "x"}, "new_str is required"),
        ({"command": "insert", "path": "/memories/a", "insert_line": "top", "insert_text": ""}, "insert_line"),
        ({"command": "insert", "path": "/memories/a", "insert_line": 0, "insert_text": "y" * 262_144}, "262,144 bytes"),
        ({"command": "create", "path": "/memories/b\n", "file_text": ""}, "control characters"),
        ({"command": "create", "path": "/memories/b", "file_text": "\ud800"}, "Unicode"),
        ({"command": "create", "path": "/memories/\ud800", "file_text": ""}, "Unicode"),
        ({"command": "erase"}, "command must be one of"),
        ("view", "command must be one of"),
    ],
)
def test_a_bad_command_tells_the_model_what_to_mend(api, tool, command, complaint):
    api.save("/memories/a", "x")
    with pytest.raises(ToolError, match=complaint):
        tool.call(command)
    assert (api.paths(), api.read("/memories/a")["contents"]) == (["/memories/a"], "x")


@pytest.mark.parametrize("path", ["/memories", "/memories/a"])
def test_a_missing_store_or_user_is_not_taken_for_an_empty_memory(api, path):
    with pytest.raises(ToolError, match="memory store not found"):
        run(MemoryTool(client_on(api), store="main.default.absent", scope="ann"), "view", path=path)
    with pytest.raises(ToolError, match="scope"):
        run(MemoryTool(client_on(api), store=STORE_NAME, scope=None), "view", path=path)


def test_a_folders_size_is_the_sum_of_its_files(api, tool):
    api.save("/memories/a/b/c", "é" * 256)
    api.save("/memories/a/d", "x" * 1024)
    assert run(tool, "view", path="/memories").split("\n")[1:] == [
        "1.5K\t/memories",
        "1.5K\t/memories/a/",
        "512B\t/memories/a/b/",
        "1K\t/memories/a/d",
    ]
