"""The operator's commands, against a CloudFormation stack with the template's outputs."""

import json
import os
import subprocess
import sys

import boto3
import pytest

from tests.support.api import ENTRIES, STORE, Api, ok
from tests.support.processes import run_server
from tests.support.template import Template

URL = "https://abc123.execute-api.us-east-1.amazonaws.com"


def memhold(*arguments, without=("MEMHOLD_TABLE", "MEMHOLD_INDEX_TABLE")):
    environment = {name: value for name, value in os.environ.items() if name not in without}
    command = [sys.executable, "-m", "memhold", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def exported(done):
    assert done.returncode == 0, done.stderr
    return dict(line.removeprefix("export ").split("=", 1) for line in done.stdout.splitlines())


def create_stack(name, outputs):
    body = {
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue"}},
        "Outputs": {k: {"Value": v} for k, v in outputs.items()},
    }
    client = boto3.Session().client("cloudformation")
    client.create_stack(StackName=name, TemplateBody=json.dumps(body))
    client.get_waiter("stack_create_complete").wait(StackName=name, WaiterConfig={"Delay": 0.1})
    return name


@pytest.fixture
def stack_name(tables):
    values = {"Table": tables["MEMHOLD_TABLE"], "IndexTable": tables["MEMHOLD_INDEX_TABLE"]}
    outputs = {name: values.get(value, URL) for name, value in Template().outputs.items()}
    return create_stack(tables["MEMHOLD_TABLE"], outputs)


def test_bootstrap_prints_a_working_admin_token_and_stores_only_its_hash(stack, stack_name):
    first, second = (exported(memhold("bootstrap", "--stack", stack_name)) for _ in range(2))
    assert first["MEMHOLD_URL"] == URL
    assert first["MEMHOLD_TOKEN"] != second["MEMHOLD_TOKEN"]
    for token in (first["MEMHOLD_TOKEN"], second["MEMHOLD_TOKEN"]):
        assert ok(stack.api.using(token).get("/api/2.0/preview/scim/v2/Me"))["userName"] == "admin"
        assert token not in str(stack.rows())


def test_bootstrap_serves_tables_outside_a_stack(stack):
    token = exported(memhold("bootstrap", "--dynamodb", without=()))["MEMHOLD_TOKEN"]
    ok(stack.api.using(token).get(STORE))


def test_wrong_stack_or_region_is_one_clear_line(tables):
    other = create_stack(f"other-{tables['MEMHOLD_TABLE']}", {"Url": URL})
    for done, expected in [
        (memhold("bootstrap"), "--stack NAME"),
        (memhold("bootstrap", "--stack", "missing"), "cannot read the stack missing"),
        (memhold("bootstrap", "--stack", other), "not a finished Memhold stack"),
        (memhold("bootstrap", "--stack", other, without=["AWS_DEFAULT_REGION"]), "AWS_DEFAULT_REGION"),
    ]:
        [line] = done.stderr.splitlines()
        assert (done.returncode, done.stdout) == (1, "")
        assert expected in line


def test_reindex_does_what_a_lost_stream_left_undone(stack, stack_name):
    stack.api.save("/memories/a", "green tea")
    stack.api.save("/memories/a", "black coffee", scope="bob")
    ok(stack.api.delete(f"{STORE}/scopes", scope="bob"))
    assert "black coffee" in str(stack.rows())
    done = memhold("reindex", "--stack", stack_name)
    assert done.returncode == 0, done.stderr
    assert stack.rows("pending#") == []
    assert "black coffee" not in str(stack.rows())
    assert len(ok(stack.api.post(f"{ENTRIES}:search", scope="ann", query="tea"))["results"]) == 1


def test_restored_table_is_refused_until_it_has_a_stream_again(stack, tmp_path):
    stack.dynamodb.update_table(TableName=stack.table, StreamSpecification={"StreamEnabled": False})
    assert "has no stream" in memhold("bootstrap", "--dynamodb", without=()).stderr
    with run_server(tmp_path, "--dynamodb", "--create-tables") as server:
        ok(Api.at(server.url).get(STORE))
