"""Stored text is only ever text on a terminal, and exact everywhere else."""

import json
import re
import subprocess
import sys

PATH = "/memories/[bold]a:smile:.md"
HOSTILE = "[red]x[/blue] \x1b]0;title\x07 \x1b[2J \x9b31m \u202e \r\b end\tof\nline é"
# Rich's own bold headings.
STYLE = re.compile(r"\x1b\[[01]m")


def test_a_terminal_is_given_nothing_to_obey(memhold, client, store_name, ann):
    client.create_entry(store_name, PATH, HOSTILE, scope="ann", description=HOSTILE)
    chat = client.create_conversation(store_name, scope="ann", items=[{"role": "user", "content": HOSTILE}])
    for command in (
        ("entries", "get", PATH, *ann),
        ("entries", "list", *ann),
        ("entries", "list", "--json", *ann),
        ("conversations", "show", chat.id),
        ("conversations", "search", "title", *ann),
        ("recall", "title", "--conversation", chat.id, "--history-tokens", "500", *ann),
        ("recall", "title", "--json", *ann),
    ):
        shown = STYLE.sub("", memhold.on_terminal(*command, columns=200))
        assert "[red]x[/blue]" in shown
        assert shown.replace("\n", "").replace("\t", "").isprintable()
        assert PATH in shown or "list" not in command


def test_a_preview_gives_a_terminal_nothing_to_obey(memhold, client, store_name, ann):
    client.create_conversation(store_name, scope="ann", items=[{"role": "user", "content": HOSTILE}])
    shown = STYLE.sub("", memhold.on_terminal("conversations", "list", "--by-activity", *ann, columns=200))
    assert "[red]x[/blue]" in shown and shown.replace("\n", "").isprintable()


def test_an_id_stays_whole_on_a_narrow_terminal(memhold, client, store_name, ann):
    chat = client.create_conversation(store_name, scope="ann", metadata={"topic": "word " * 50})
    assert chat.id in memhold.on_terminal("conversations", "list", *ann)


def test_a_pipe_gets_exact_contents_and_one_line_for_each_row(memhold, client, store_name, ann):
    client.create_entry(store_name, PATH, HOSTILE, scope="ann", description=HOSTILE)
    assert memhold("entries", "get", PATH, *ann).stdout_bytes == HOSTILE.encode()
    assert json.loads(memhold("entries", "get", PATH, "--json", *ann).stdout)["contents"] == HOSTILE
    (row,) = memhold("entries", "list", *ann).stdout.splitlines()
    assert len(row.split("\t")) == 4


def test_the_command_starts_without_the_heavy_libraries():
    heavy = {"pydantic", "httpx", "rich", "boto3", "fastapi", "numpy"}
    code = f"import sys, memhold.cli.main; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
