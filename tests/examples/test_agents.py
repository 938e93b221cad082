"""The example agents, run as scripts against a real server, with the real SDKs and a scripted model."""

import os
import runpy
import sys
from unittest import mock

import pytest

from tests.support.processes import ROOT
from tests.support.scripted_model import scripted_model


@pytest.fixture
def run(server, capsys):
    def run(script, *arguments, turns):
        """Return what the script printed, and the model's last request."""
        with scripted_model(*turns) as model:
            environment = model.environment | {"MEMHOLD_URL": server.url, "MEMHOLD_TOKEN": server.token}
            with mock.patch.dict(os.environ, environment), mock.patch.object(sys, "argv", [script, *arguments]):
                runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
        return capsys.readouterr().out, model.requests[-1]

    return run


def test_the_agents_sdk_agent_remembers_a_user_across_chats_and_a_chat_across_runs(run):
    save = ("save_memory", {"name": "allergies", "text": "Allergic to peanuts."})
    search = ("search_memory", {"query": "allergic"})
    printed, _ = run("agents_sdk.py", "ann-1", "chat-1", "No peanuts for me.", turns=[save, "Noted."])
    assert printed == "Noted.\n"

    _, request = run("agents_sdk.py", "ann-1", "chat-2", "Dinner?", turns=[search, "Skip the satay."])
    assert request["input"][0] == {"role": "user", "content": "Dinner?"}
    assert request["input"][-1]["output"] == "/memories/allergies.md: Allergic to peanuts."

    _, request = run("agents_sdk.py", "ann-1", "chat-1", "Thanks.", turns=["Welcome."])
    assert (request["input"][0]["content"], len(request["input"])) == ("No peanuts for me.", 5)

    _, request = run("agents_sdk.py", "bob-1", "chat-1", "Dinner?", turns=[search, "Anything."])
    assert (request["input"][-1]["output"], len(request["input"])) == ("Nothing found.", 3)


def test_claude_reads_in_one_run_what_it_wrote_in_another_for_that_user_alone(run):
    create = ("memory", {"command": "create", "path": "/memories/diet.md", "file_text": "No peanuts."})
    view = ("memory", {"command": "view", "path": "/memories/diet.md"})
    printed, request = run("claude_memory_tool.py", "ann-2", "Remember: no peanuts.", turns=[create, "Noted."])
    assert printed == "Noted.\n"
    assert request["messages"][-1]["content"][0]["content"] == "File created successfully at: /memories/diet.md"

    _, request = run("claude_memory_tool.py", "ann-2", "Dinner?", turns=[view, "Skip the satay."])
    assert request["messages"][-1]["content"][0]["content"].endswith("1\tNo peanuts.")

    _, request = run("claude_memory_tool.py", "bob-2", "Dinner?", turns=[view, "Anything."])
    result = request["messages"][-1]["content"][0]
    assert result["is_error"]
    assert "does not exist" in result["content"]
