"""The family on its own, under Mangum."""

import asyncio
import json
import subprocess
import sys

import pytest
from mangum import Mangum

from memhold.api.families import endpoints
from memhold.api.http.app import create_app
from memhold.api.mcp.models import MAX_RECALL_TOKENS
from memhold.api.mcp.tools import LIST_PAGE, SEARCH_CHARACTERS
from memhold.entries.edits import MAX_CONTENTS_BYTES
from memhold.runtime.wiring import Services
from memhold.search.models import MAX_TOP_K
from memhold.wire.fields import MAX_DESCRIPTION_CHARACTERS
from tests.recall.support import append, start, user
from tests.support.api import STORE_NAME
from tests.support.mcp import VERSIONS, message

LAMBDA_REPLY_BYTES = 6 * 1024 * 1024
HOST = "a1b2c3.execute-api.eu-west-1.amazonaws.com"


@pytest.fixture
def loop():
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    yield loop
    asyncio.set_event_loop(None)
    loop.close()


@pytest.fixture
def invoke(api, backend, loop):
    handler = Mangum(create_app(Services(backend), endpoints("mcp")), lifespan="off")
    bound = api.mint(memory_store=STORE_NAME, scope="ann").headers

    def invoke(tool, arguments, **options):
        headers, body = message("tools/call", {"name": tool, "arguments": arguments}, **options)
        event = {
            "version": "2.0",
            "headers": headers | bound | {"host": HOST},
            "requestContext": {"http": {"method": "POST", "path": "/mcp", "sourceIp": "192.0.2.1"}},
            "body": json.dumps(body, ensure_ascii=False),
        }
        reply = handler(event, None)
        assert len(json.dumps(reply, ensure_ascii=False).encode()) < LAMBDA_REPLY_BYTES
        return json.loads(reply["body"])

    return invoke


def test_one_process_serves_many_calls_and_leaves_no_task_behind(api, invoke, loop):
    for number in range(50):
        arguments = {"path": f"/memories/{number:02}", "contents": "x"}
        assert not invoke("save_memory", arguments, version=VERSIONS[number % len(VERSIONS)])["result"]["isError"]
        assert not asyncio.all_tasks(loop)
    assert len(api.paths()) == 50


def test_costliest_replies_fit(api, invoke):
    """Quotes and emoji grow the most when JSON is wrapped in JSON, and control characters the most for each byte."""
    description = "😀" * MAX_DESCRIPTION_CHARACTERS
    for number in range(LIST_PAGE):
        path = f"/memories/{number:02}".ljust(1024, '"')
        api.save(path, "tea " + "😀" * (SEARCH_CHARACTERS // MAX_TOP_K - 4), description=description)
    api.save("/memories/large", "\x01" * MAX_CONTENTS_BYTES, description=description)

    for version in VERSIONS[-2:]:
        listed, found, got = (
            invoke(tool, arguments, version=version)["result"]["structuredContent"]
            for tool, arguments in [
                ("list_memories", {}),
                ("search_memory", {"query": "tea", "top_k": 1000}),
                ("get_memory", {"path": "/memories/large"}),
            ]
        )
        assert len(listed["memories"]) == LIST_PAGE
        assert sum("contents" in result for result in found["results"]) == MAX_TOP_K
        assert len(got["contents"]) == MAX_CONTENTS_BYTES


def test_costliest_replies_with_metadata_fit(api, invoke):
    attributes = {"description": "😀" * MAX_DESCRIPTION_CHARACTERS, "metadata": {"a": "\x7f" * 4000}, "pinned": True}
    for number in range(LIST_PAGE):
        api.save(f"/memories/{number:02}".ljust(1024, '"'), "tea " + "😀" * 1000, **attributes)
    append(api, start(api), *(user(f"tea {number} " + "😀" * 1000) for number in range(MAX_TOP_K)))

    def result(tool, **arguments):
        return invoke(tool, arguments)["result"]["structuredContent"]

    first = result("list_memories")
    second = result("list_memories", page_token=first["next_page_token"])
    assert [memory["metadata"] for memory in first["memories"] + second["memories"]] == [
        attributes["metadata"]
    ] * LIST_PAGE
    for search in ("search_memory", "search_conversations"):
        assert len(result(search, query="tea", top_k=MAX_TOP_K)["results"]) == MAX_TOP_K
    assert result("recall", query="tea", max_tokens=MAX_RECALL_TOKENS)["context"]


def test_id_too_long_to_repeat_is_refused_before_the_write(api, invoke):
    reply = invoke("save_memory", {"path": "/memories/a", "contents": "x"}, id="é" * 1_300_000)
    assert reply["error_code"] == "INVALID_PARAMETER_VALUE"
    assert api.paths() == []


def test_sdk_is_not_imported_until_it_is_called():
    code = "import sys, memhold.runtime.serving as local; local.endpoints(); print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
