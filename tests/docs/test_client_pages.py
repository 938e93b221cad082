"""The pages about the client, the commands and the integrations, run as printed."""

import asyncio
import os
from contextlib import suppress
from unittest import mock

import pytest
from agents import Runner
from databricks.sdk import WorkspaceClient

from memhold.client import MemoryClient
from memhold.errors import AlreadyExists
from tests.support.markdown import run_page
from tests.support.processes import run_server
from tests.support.scripted_model import scripted_model


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A server of their own, since the pages choose their stores' names."""
    with run_server(tmp_path_factory.mktemp("pages")) as server:
        yield {"MEMHOLD_URL": server.url, "MEMHOLD_TOKEN": server.token}


@pytest.fixture(autouse=True)
def client(environment):
    with MemoryClient(*environment.values()) as client:
        yield client
        for store in client.list_stores():
            client.delete_store(store.full_name)


@pytest.fixture(autouse=True)
def a_new_loop_for_each_run_sync(monkeypatch):
    """`run_sync` ends with `shutdown_asyncgens()` on the thread's loop, and then reuses that loop.

    From then on asyncio warns of each async generator there, httpx's included, and a warning fails a test.
    """
    run_sync = Runner.run_sync

    def in_a_new_loop(*arguments, **options):
        with asyncio.Runner():
            return run_sync(*arguments, **options)

    monkeypatch.setattr(Runner, "run_sync", in_a_new_loop)


def texts(request):
    return [
        item["content"] if isinstance(item["content"], str) else item["content"][0]["text"] for item in request["input"]
    ]


def test_the_guide(environment, tmp_path):
    with scripted_model("Booked.", "Done.") as model:
        run_page("docs/guide.md", tmp_path, environment=environment | model.environment)
    assert "I am allergic to peanuts." in texts(model.requests[-1])[0]


def test_the_client_page(environment, tmp_path):
    run_page("docs/client.md", tmp_path, environment=environment)


def test_the_command_line_page(environment, client, tmp_path):
    run_page("docs/command-line.md", tmp_path, environment=environment)
    assert list(client.list_scopes("main.default.helpdesk")) == []


def test_the_integrations_page(environment, client, tmp_path):
    create = ("memory", {"command": "create", "path": "/memories/tea.md", "file_text": "Green."})
    with scripted_model(create, "Noted.", "Thanks.", "1234.", "Not yet.") as model:
        run_page("docs/integrations.md", tmp_path, environment=environment | model.environment)
    assert client.get_entry("main.default.assistant", "/memories/tea.md", scope="ann").contents == "Green."
    assert texts(model.requests[-2]) == ["My order is 1234.", "Thanks.", "Which order was that?"]
    context, asked = texts(model.requests[-1])
    assert "user: My order is 1234." in context
    assert asked == "Has my order shipped?"


def test_the_guide_to_moving_from_databricks(environment, client, server, tmp_path):
    # A second Memhold stands in for the workspace. As in a Databricks App, the environment holds OAuth credentials too.
    app = {"DATABRICKS_HOST": server.url, "DATABRICKS_TOKEN": server.token, "DATABRICKS_CONFIG_FILE": os.devnull}
    app |= environment | {"DATABRICKS_CLIENT_ID": "id", "DATABRICKS_CLIENT_SECRET": "secret"}
    store = "main.default.agent_memory"
    with MemoryClient(server.url, server.token) as workspace:
        with suppress(AlreadyExists):
            workspace.create_store(store)
        workspace.create_entry(store, "/memories/old.md", "From before.", scope="user-7")
    with scripted_model("Thanks.", "Noted.", "5678.") as model:
        run_page("docs/from-databricks.md", tmp_path, environment=app | model.environment)
    assert texts(model.requests[-1]) == ["My order is 5678.", "Noted.", "Which order was that?"]
    assert client.get_entry(store, "/memories/old.md", scope="user-7").contents == "From before."

    with mock.patch.dict(os.environ, app), pytest.raises(ValueError, match="more than one authorization method"):
        WorkspaceClient(host=client.url, token="without auth_type")


def test_a_page_that_prints_something_else_fails(tmp_path):
    page = tmp_path / "page.md"
    skipped = "<!-- not run -->\n```sh\nfalse\n```\n"
    blocks = (
        "```sh\nexport A=1\n```\n```python\nimport os\nprint(os.environ['A'])\n```\n<!-- output -->\n```text\n2\n```\n"
    )
    page.write_text(skipped + blocks)
    with pytest.raises(AssertionError, match=r"printed:\n *1"):
        run_page(page, tmp_path)
