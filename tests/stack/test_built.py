"""The functions as `sam build` makes them, under awslambdaric on Python 3.13, against ministack."""

import json
import os
import re
from contextlib import ExitStack

import pytest

from memhold.entries.edits import MAX_CONTENTS_BYTES
from tests.support.api import ENTRIES, ok
from tests.support.built import Build, why_not_buildable
from tests.support.deployment import Deployment, sample
from tests.support.processes import ADMIN_TOKEN
from tests.support.template import Template

pytestmark = pytest.mark.slow

LAMBDA_REPLY_BYTES = 6 * 1024 * 1024
LAMBDA_UNZIPPED_BYTES = 250 * 1024 * 1024


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    if reason := why_not_buildable():
        (pytest.fail if "CI" in os.environ else pytest.skip)(reason)
    return Build(tmp_path_factory.mktemp("build"))


@pytest.fixture
def started():
    return {}


@pytest.fixture
def stack(build, tables, started):
    with ExitStack() as processes:

        def invoke(name, event):
            if name not in started:
                # This variable has Python list what it imports.
                started[name] = processes.enter_context(build.start(name, tables | {"PYTHONPROFILEIMPORTTIME": "1"}))
            return started[name].invoke(event)

        yield Deployment(invoke, tables, ADMIN_TOKEN)


def answer(stack, name, **placeholders):
    event = sample(name, token=stack.token, **placeholders)
    reply = stack.invoke(stack.template.function_for(event["rawPath"]), event)
    assert reply["statusCode"] == 200, reply
    return json.loads(reply["body"])


def has_imported(function, module):
    return bool(re.search(rf"\| +{module}$", function.log.read_text(), re.MULTILINE))


def test_every_sample_event_is_answered(stack, started):
    assert answer(stack, "stores")["full_name"] == "main.default.agent_memory"
    assert answer(stack, "entries")["version"] == 1
    conversation = answer(stack, "conversations")["id"]
    assert answer(stack, "items", conversation=conversation)["data"][0]["role"] == "user"
    assert answer(stack, "block_memory")["memories"][0]["messageCount"] == 1
    assert stack.invoke("sweeper", sample("sweeper"))["failed"] == 0
    assert [name for name, function in started.items() if has_imported(function, "numpy")] == []

    keys = {record["dynamodb"]["Keys"]["pk"]["S"] for record in stack.take_records()}
    pending = {key for key in keys if key.startswith("pending#")}
    # The others are for the indexes of messages.
    [marker] = [key for key in pending if not key.endswith("~m")]
    for partition in pending:
        assert stack.rows(partition)
        event = sample("indexer", space=partition.removeprefix("pending#"))
        assert stack.invoke("indexer", event) == {"batchItemFailures": []}
    assert has_imported(started["indexer"], "numpy")
    # With the marker gone, only the index can find the entry.
    assert not stack.rows(marker)
    [found] = answer(stack, "entries-search")["results"]
    assert found["memory_entry"]["contents"] == "Ann drinks green tea."
    assert answer(stack, "mcp")["result"]["structuredContent"]["results"][0]["path"] == "/memories/drinks.md"

    assert set(started) == set(stack.template.functions)
    for name, function in started.items():
        assert not re.search(f"green tea|agent_memory|{stack.token}|ERROR", function.log.read_text()), name


def test_console_files_are_in_the_layer(stack):
    files = re.findall(r'"(/console/[^"]+)"', stack.api.get("/console").text)
    assert files
    assert {stack.api.get(file).status_code for file in files} == {200}


@pytest.mark.parametrize("character", ['"', "😀"])
def test_full_page_fits_lambdas_reply_as_the_runtime_encodes_it(stack, started, character):
    stack.api.create_store()
    for number in range(7 if character == '"' else 25):
        stack.api.save(f"/memories/{number}", character * (MAX_CONTENTS_BYTES // len(character.encode())))
    assert ok(stack.api.get(ENTRIES, scope="ann", view="full"))["next_page_token"]
    assert LAMBDA_REPLY_BYTES * 0.8 < started["entries"].reply_bytes < LAMBDA_REPLY_BYTES


def test_layers_are_compiled_and_fit_lambda(build):
    layers = [build.folder / "built" / layer for layer in Template().functions["mcp"]["Layers"]]
    files = [file for layer in layers for file in layer.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < LAMBDA_UNZIPPED_BYTES
    for source in (file for file in files if file.suffix == ".py"):
        header = (source.parent / "__pycache__" / f"{source.stem}.cpython-313.pyc").read_bytes()[:8]
        # PEP 552: a hash in place of a date, and not checked.
        assert int.from_bytes(header[4:], "little") == 0b01, source
