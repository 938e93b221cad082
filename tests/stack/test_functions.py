"""The Lambda wiring: what the functions answer, and what they log."""

import logging
import time
import traceback

import pytest

from memhold.runtime.lambda_runtime import InvocationFailed
from memhold.storage.table import dynamodb
from memhold.storage.table.base import Throttled
from tests.recall.support import recall, recalled, said, start
from tests.support import mcp
from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, ok, refused
from tests.support.deployment import as_delivered, sample
from tests.support.seeding import bound

WORD = "qzxjsecret"


def fail_with(error, monkeypatch):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(dynamodb.DynamoTable, "query", fail)


def metric(functions, name):
    return sum(sum(line[name]) for line in functions.log_lines() if "_aws" in line and name in line)


def test_what_one_function_appends_another_recalls(stack):
    chat = start(stack.api, "I asked for a refund")
    assert said(stack.api, "refund") == recalled(stack.api, "refund") == ["I asked for a refund"]
    assert len(recall(stack.api, "refund", conversation_id=chat, history_tokens=100)["items"]) == 1


def test_path_is_decoded_once(stack):
    assert ok(stack.api.get(f"{STORES}/main.default.%6Eotes"))["full_name"] == STORE_NAME
    refused(stack.api.get(f"{STORES}/main.default.%256Eotes"), 400, "full_name")


@pytest.mark.parametrize("scope", ["a+b c", "50%25", "a,b&scope=c", "季度#?"])
def test_scope_survives_the_query_and_the_header(stack, scope):
    stack.api.save("/memories/a", "é😀", scope=scope)
    assert stack.api.read("/memories/a", scope)["contents"] == "é😀"
    assert ok(bound(stack.api, scope).get(ENTRIES))["entries"][0]["scope"] == scope


@pytest.mark.parametrize("path", ["/nothing", f"{STORE}/nothing", "/v1/conversations/a/items/b/c"])
def test_unknown_route_gets_the_flat_error_from_whichever_function(stack, path):
    refused(stack.api.get(path), 404)


def test_request_is_logged_by_route_name_and_status(stack, functions):
    refused(stack.api.get(f"{ENTRIES}:get", scope="ann", path="/memories/a"), 404)
    refused(stack.api.get(f"{STORE}/nothing"), 404)
    lines = [(line["function_name"], line.get("route"), line["status"]) for line in functions.log_lines()]
    assert lines == [("stores", "create_store", 200), ("entries", "get_entry", 404), ("entries", None, 404)]


def test_no_token_or_text_is_logged_whatever_the_log_level(stack, functions, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("POWERTOOLS_LOGGER_LOG_EVENT", "true")
    api = bound(stack.api, WORD)
    ok(api.post(ENTRIES, path=f"/memories/{WORD}", contents=WORD))
    refused(api.get(f"/{WORD}", q=WORD), 404)
    mcp.send(api, WORD, {WORD: WORD})
    logging.getLogger("library").warning("cannot read %s", WORD)
    records = stack.take_records()

    fail_with(KeyError(WORD), monkeypatch)
    refused(api.get(ENTRIES), 500)
    assert stack.invoke("indexer", {"Records": records})["batchItemFailures"]
    with pytest.raises(InvocationFailed) as raised:
        stack.invoke("sweeper", sample("sweeper"))

    log = functions.log.getvalue() + "".join(traceback.format_exception(raised.value))
    for expected in (
        "a request failed: KeyError",
        "a stream record failed",
        "an invocation failed",
        "library reported",
    ):
        assert expected in log
    assert WORD not in log
    assert stack.token not in log


def test_throttled_request_is_a_429_and_a_metric(stack, functions, monkeypatch):
    stack.api.save("/memories/a")
    fail_with(Throttled(), monkeypatch)
    refused(stack.api.get(ENTRIES, scope="ann"), 429)
    assert metric(functions, "BusyReplies") == 1


def test_bad_record_is_reported_alone_and_blocks_nobody(stack, functions):
    for scope in ("ann", "bob"):
        stack.api.save("/memories/a", "tea", scope=scope)
    assert len(stack.rows("pending#")) == 2
    bad = {"eventName": "INSERT", "dynamodb": {"Keys": {}, "SequenceNumber": "1"}}
    reply = stack.invoke("indexer", {"Records": [bad, *stack.take_records()]})
    assert reply == {"batchItemFailures": [{"itemIdentifier": "1"}]}
    assert stack.rows("pending#") == []
    assert metric(functions, "FailedRecords") == 1
    # Alone in its batch, it is still a partial failure, and no crash.
    assert stack.invoke("indexer", {"Records": [bad]}) == reply


def test_failing_job_is_counted_for_its_alarm_and_does_not_spin(stack, functions, monkeypatch):
    monkeypatch.setenv("MEMHOLD_STACK", "production")
    ok(stack.api.delete(STORE))
    fail_with(KeyError(), monkeypatch)
    stack.drain()
    alarm = stack.template.properties("FailingJobsAlarm")
    [line] = [line for line in functions.log_lines() if alarm["MetricName"] in line]
    [published] = line["_aws"]["CloudWatchMetrics"]
    assert (line["FailedJobs"], line["service"]) == ([1], "production")
    assert published["Namespace"] == alarm["Namespace"]
    assert published["Dimensions"] == [[dimension["Name"] for dimension in alarm["Dimensions"]]]


def test_ttl_delete_takes_the_entrys_history_and_chunks_with_it(stack):
    stack.api.save("/memories/a", f"{WORD} " * 5000)
    soon = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
    ok(stack.api.patch(ENTRIES, scope="ann", path="/memories/a", insert={"insert_text": "x"}, expire_time=soon))
    stack.drain()
    [entry] = [row for row in stack.rows() if row["sk"]["S"] == "a"]
    assert stack.rows("history#")
    assert stack.rows("blobs#")

    # The emulator's TTL writes no record, so this does what DynamoDB's would.
    key = {name: entry[name] for name in ("pk", "sk")}
    stack.dynamodb.delete_item(TableName=stack.table, Key=key)
    record = {
        "eventName": "REMOVE",
        "userIdentity": {"type": "Service", "principalId": "dynamodb.amazonaws.com"},
        "dynamodb": {"Keys": key, "OldImage": entry, "SequenceNumber": "1"},
    }
    assert stack.invoke("indexer", {"Records": [as_delivered(record)]}) == {"batchItemFailures": []}
    stack.drain()
    assert stack.rows("history#") == stack.rows("blobs#") == []


def test_idle_sweep_costs_eight_reads_and_logs_nothing(functions):
    assert functions.invoke("sweeper", sample("sweeper")) == {"started": 0, "failed": 0}
    assert [operation for _, operation, _ in functions.calls] == ["Query"] * 8
    assert functions.log_lines() == []


def test_failing_embedder_is_counted_and_shows_in_another_functions_health(stack, functions, monkeypatch):
    monkeypatch.setenv("MEMHOLD_EMBEDDER", "bedrock")
    monkeypatch.setattr("memhold.search.embedding.bedrock.BedrockEmbedder._invoke", lambda *_: 1 / 0)
    stack.api.save("/memories/a", "tea")
    stack.drain()
    assert metric(functions, "EmbeddingFailures") == 1
    assert "embedder" in ok(stack.api.get("/health"))["problems"][0]
