"""template.yaml agrees with the code."""

import json
import os
import re
import subprocess

import boto3
import pytest

from memhold.api.families import FAMILIES, endpoints
from memhold.runtime.worker import SLICE_SECONDS
from memhold.settings import SETTLE_SECONDS
from memhold.storage.keys import WATCHED_PARTITIONS
from tests.support.deployment import sample
from tests.support.processes import ROOT
from tests.support.template import Template

TTL_IDENTITY = {"type": "Service", "principalId": "dynamodb.amazonaws.com"}


@pytest.fixture(scope="module")
def template():
    return Template()


def test_each_family_and_worker_has_a_function_and_a_sample(template):
    assert set(template.functions) == {*FAMILIES, "indexer", "sweeper"}
    assert set(template.functions) == {app.parent.name for app in ROOT.glob("functions/*/app.py")}
    assert set(template.functions) <= {event.stem for event in ROOT.glob("events/*.json")}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_route_reaches_its_family(template, family):
    paths = {re.sub(r"\{.+?\}", "some.name", endpoint.path) for endpoint in endpoints(family)}
    assert {path: template.function_for(path) for path in paths} == dict.fromkeys(paths, family)
    assert template.function_for(sample(family)["rawPath"]) == family


def test_route_keys_hold_no_colon(template):
    assert not [key for key in template.routes if ":" in key]


@pytest.mark.parametrize(("resource", "variable"), [("Table", "MEMHOLD_TABLE"), ("IndexTable", "MEMHOLD_INDEX_TABLE")])
def test_create_tables_makes_the_templates_tables(template, tables, resource, variable):
    client, wanted = boto3.Session().client("dynamodb"), template.properties(resource)
    made = client.describe_table(TableName=tables[variable])["Table"]
    ttl = client.describe_time_to_live(TableName=tables[variable])["TimeToLiveDescription"]
    stream = made.get("StreamSpecification", {})
    assert template.functions["stores"]["Environment"]["Variables"][variable] == resource
    assert wanted == {
        "BillingMode": made["BillingModeSummary"]["BillingMode"],
        "AttributeDefinitions": made["AttributeDefinitions"],
        "KeySchema": made["KeySchema"],
        **({"StreamSpecification": {"StreamViewType": stream["StreamViewType"]}} if stream else {}),
        **(
            {"TimeToLiveSpecification": {"AttributeName": ttl["AttributeName"], "Enabled": True}}
            if ttl["TimeToLiveStatus"] == "ENABLED"
            else {}
        ),
        # A laptop's emulator has no use for these.
        "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True},
        "DeletionProtectionEnabled": True,
    }
    assert template.resources[resource]["DeletionPolicy"] == template.resources[resource]["UpdateReplacePolicy"]
    assert template.resources[resource]["DeletionPolicy"] == "Retain"


def test_existing_tables_replace_the_stacks_own_everywhere():
    template = Template(ExistingTable="restored", ExistingIndexTable="restored-index", ExistingStreamLabel="2027")
    assert not template.of_type("AWS::DynamoDB::Table")
    assert not re.search(r'"(Index)?Table[".]', json.dumps([template.resources, template.functions, template.outputs]))
    assert template.properties("IndexerTrigger")["EventSourceArn"].endswith(":table/restored/stream/2027")


def test_only_new_work_and_ttl_deletes_wake_the_indexer(template):
    def wakes(event, partition, **more):
        return template.wakes_indexer({"eventName": event, "dynamodb": {"Keys": {"pk": {"S": partition}}}, **more})

    for watched in WATCHED_PARTITIONS:
        assert wakes("INSERT", f"{watched}a")
        assert not wakes("REMOVE", f"{watched}a")
    assert not wakes("INSERT", "store#pending#generation")
    assert wakes("REMOVE", "store#ann#generation", userIdentity=TTL_IDENTITY)
    assert template.wakes_indexer(sample("indexer")["Records"][0])


def test_timeouts_fit_the_work_and_the_purges_second_pass(template):
    timeouts = {name: function["Timeout"] for name, function in template.functions.items()}
    assert template.properties("IndexerTrigger")["BatchSize"] * SLICE_SECONDS <= timeouts["indexer"] - 60
    assert max(timeouts.values()) < SETTLE_SECONDS
    assert max(timeouts[family] for family in FAMILIES) < 30


def test_sam_local_can_set_each_variable_of_its_env_file(template):
    assert set(sample("local-env")["Parameters"]) <= set(template.functions["stores"]["Environment"]["Variables"])


def test_access_log_is_json_without_the_callers_text(template):
    line = json.loads(template.properties("Api")["AccessLogSettings"]["Format"])
    assert not [value for value in line.values() if re.search("path|query|header|agent|message", value, re.IGNORECASE)]


def test_access_log_is_vended_and_its_429s_raise_an_alarm(template):
    assert template.properties("AccessLogs")["LogGroupName"].startswith("/aws/vendedlogs/")
    [counted] = template.of_type("AWS::Logs::MetricFilter").values()
    assert (counted["LogGroupName"], counted["FilterPattern"]) == ("AccessLogs", '{ $.status = "429" }')
    [metric] = counted["MetricTransformations"]
    watched = [
        (alarm["Namespace"], alarm["MetricName"]) for alarm in template.of_type("AWS::CloudWatch::Alarm").values()
    ]
    assert (metric["MetricNamespace"], metric["MetricName"]) in watched


def test_memory_is_a_parameter():
    assert {function["MemorySize"] for function in Template(MemoryMegabytes=3000).functions.values()} == {3000}


def test_bedrock_may_be_called_through_an_inference_profile_and_has_an_alarm():
    profile = "us.amazon.titan-embed-text-v2:0"
    template = Template(Embedder="bedrock", EmbeddingModel=profile)
    arn = f"arn:AWS::Partition:bedrock:AWS::Region:AWS::AccountId:inference-profile/{profile}"
    assert template.allowing("indexer", "bedrock:InvokeModel", arn)
    [any_model] = [each for _, each in template.statements("indexer") if each["Resource"].endswith("model/*")]
    assert any_model["Condition"] == {"StringEquals": {"bedrock:InferenceProfileArn": arn}}
    assert "EmbeddingFailures" in [alarm["MetricName"] for alarm in template.of_type("AWS::CloudWatch::Alarm").values()]


def test_build_names_a_python_without_pip(tmp_path):
    (python := tmp_path / "python3.13").write_text('#!/bin/sh\n[ "$1" = -c ]\n')
    python.chmod(0o755)
    command = ["make", "build", f"SAM={python}", "-o", str(python), f"PATH={tmp_path}:{os.environ['PATH']}"]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode and "needs pip" in built.stderr
