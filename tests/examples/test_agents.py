"""The example agents, run as scripts against a real server, with the real SDKs and a scripted model."""

import inspect
import json
import os
import runpy
import sys
from unittest import mock

import pytest
from openai import OpenAI

from memhold.client import MemoryClient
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


@pytest.fixture
def reply():
    return runpy.run_path(str(ROOT / "examples/remembering_agent.py"))["reply"]


def chat(reply, server, store_name, messages, answers):
    """Return the model's requests."""
    with (
        scripted_model(*answers) as model,
        OpenAI(base_url=model.environment["OPENAI_BASE_URL"], api_key="unused") as openai,
        MemoryClient(server.url, server.token) as client,
    ):
        for message in messages:
            reply(client.bind(store=store_name, scope="ann"), openai, "chat", message)
    return model.requests


def test_appending_and_recalling_carry_a_fact_to_another_chat_of_that_user_alone(run):
    script = "remembering_agent.py"
    printed, _ = run(script, "ann-3", "chat-1", "I am allergic to peanuts.", turns=["Noted."])
    assert printed == "Noted.\n"

    _, request = run(script, "ann-3", "chat-2", "What am I allergic to?", turns=["Peanuts."])
    context, asked = request["input"]
    assert "user: I am allergic to peanuts." in context["content"]
    assert asked == {"role": "user", "content": "What am I allergic to?"}

    _, request = run(script, "bob-3", "chat-2", "What am I allergic to?", turns=["I do not know."])
    assert request["input"] == [asked]


def test_the_current_chat_comes_as_history_and_not_again_as_context(reply, server, store_name):
    requests = chat(reply, server, store_name, ["I like tea.", "Which tea do I like?"], ["Noted.", "Any."])
    *history, asked = requests[-1]["input"]
    assert [item["content"][0]["text"] for item in history] == ["I like tea.", "Noted."]
    assert asked["content"] == "Which tea do I like?"


def test_the_glue_is_under_fifteen_lines(reply):
    assert len(inspect.getsourcelines(reply)[0]) < 15


@pytest.mark.slow
def test_a_chat_of_a_thousand_turns_keeps_to_its_budget_and_recalls_its_first(reply, server, store_name):
    filler = (f"Tell me about stop {number} of the trip. " + "Is it far? " * (number % 20) for number in range(998))
    messages = ["My locker code is 4711.", *filler, "What is my locker code?"]
    answers = [f"Answer {number} about the trip." for number in range(1000)]
    for request in chat(reply, server, store_name, messages, answers):
        window = [item for item in request["input"] if "id" in item]
        context = "".join(item["content"] for item in request["input"][len(window) : -1])
        assert len(json.dumps(window, separators=(",", ":"))) <= 4 * 4000
        assert len(context.encode()) <= 4 * 1000
    assert window[-1]["content"][0]["text"] == "Answer 998 about the trip."
    assert "4711" not in json.dumps(window)
    assert "user: My locker code is 4711." in context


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
