"""The configuration in examples/ and the snippets of docs/mcp.md, as printed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from agents.mcp import MCPUtil

from tests.mcp.support import TOOLS
from tests.support.mcp import connect
from tests.support.processes import ROOT

pytestmark = pytest.mark.anyio

CONFIGURATION = (ROOT / "examples/mcp.json").read_text()
SNIPPETS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.DOTALL))
MEMORY = {"path": "/memories/food.md", "contents": "Likes tea."}


@pytest.fixture(autouse=True)
def _exported(server, store_name, monkeypatch):
    script = (
        SNIPPETS["sh"].replace("http://127.0.0.1:8787", server.url).replace("main.default.agent_memory", store_name)
    )
    settings = {"MEMHOLD_TOKEN": server.token, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    printed = subprocess.check_output(
        ["sh", "-ec", f"{script}printenv MEMHOLD_MCP_TOKEN"], env=os.environ | settings, text=True
    )
    monkeypatch.setenv("MEMHOLD_URL", server.url)
    monkeypatch.setenv("MEMHOLD_MCP_TOKEN", printed.strip())


async def test_configuration_connects_and_a_second_save_gets_the_documented_advice():
    assert SNIPPETS["json"] == CONFIGURATION
    settings = json.loads(os.path.expandvars(CONFIGURATION))["mcpServers"]["memhold"]
    async with connect(settings["url"], settings["headers"]) as client:
        assert not (await client.call_tool("save_memory", MEMORY)).is_error
        assert (await client.call_tool("save_memory", MEMORY)).content[0].text == SNIPPETS["text"].strip()


async def test_agents_sdk_can_make_one_edit_in_strict_mode():
    names = {}
    exec(SNIPPETS["python"], names)
    async with names["memory"] as memory:
        tools = {tool.name: MCPUtil.to_function_tool(tool, memory, True) for tool in await memory.list_tools()}
        assert [name for name, tool in tools.items() if tool.strict_json_schema] == TOOLS
        schema = tools["update_memory"].params_json_schema["properties"]
        nulls = {name: None for name, argument in schema.items() if "null" in argument["type"]}
        assert set(schema) - set(nulls) == {"path"}

        await memory.call_tool("save_memory", MEMORY)
        edit = {"path": MEMORY["path"], "insert": {"insert_line": None, "insert_text": "No sugar."}}
        assert (await memory.call_tool("update_memory", nulls | edit)).structured_content["version"] == 2
