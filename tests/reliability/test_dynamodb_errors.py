"""botocore's real errors, under the real adapter. The write is an insert, which shows if it is applied twice."""

import os
from dataclasses import replace
from unittest.mock import patch

import pytest
from botocore.exceptions import (
    ConnectionClosedError,
    ConnectTimeoutError,
    EndpointConnectionError,
    ReadTimeoutError,
    SSLError,
)

from memhold.runtime.backends import open_dynamodb
from memhold.settings import Settings
from tests.reliability import wire as faults
from tests.reliability.inline import InlineRig
from tests.reliability.wire import Wire, applied_and, cancelled, error, raising
from tests.reliability.world import SETTINGS
from tests.support.api import ENTRIES, STORE, ok, refused
from tests.support.processes import dynamodb_environment
from tests.support.seeding import everything, seed

PATH = "/memories/a"
TRANSACT, GET, WRITE = "TransactWriteItems", "BatchGetItem", "BatchWriteItem"

THROTTLES = {
    code: error(code)
    for code in ("ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded")
}
CANCELLATIONS = {
    reason: cancelled(reason)
    for reason in ("ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded")
}
NEVER_SENT = {kind.__name__: raising(kind) for kind in (EndpointConnectionError, ConnectTimeoutError)}
# After any of these, the write may or may not have been applied.
UNANSWERED = {
    **{kind.__name__: raising(kind) for kind in (ReadTimeoutError, ConnectionClosedError, SSLError)},
    "InternalServerError": error("InternalServerError", 500),
    "ServiceUnavailable": error("ServiceUnavailable", 503),
    "TransactionInProgressException": error("TransactionInProgressException"),
    "a proxy's page": faults.bad_gateway,
    "a wrong checksum": faults.bad_checksum,
}
PERMANENT = {
    **{reason: cancelled(reason) for reason in ("ValidationError", "ItemCollectionSizeLimitExceeded")},
    **{code: error(code) for code in ("AccessDeniedException", "ResourceNotFoundException", "ValidationException")},
}


def each(*groups):
    return pytest.mark.parametrize("fault", [pytest.param(f, id=name) for group in groups for name, f in group.items()])


@pytest.fixture(scope="module")
def _wired(ministack):
    with patch.dict(os.environ, dynamodb_environment(ministack)):
        names = Settings.from_environment()
        backend = open_dynamodb(replace(SETTINGS, table=names.table, index_table=names.index_table), create_tables=True)
        with InlineRig(backend) as rig:
            rig.api.create_store()
            yield rig.api, Wire(backend.table.client)


@pytest.fixture
def wire(_wired, pauses):
    yield _wired[1]
    _wired[1].mend()


@pytest.fixture
def api(_wired):
    api, _ = _wired
    ok(api.delete(f"{STORE}/scopes", scope="ann"))
    api.save(PATH, "first")
    return api


def insert(api):
    return api.patch(ENTRIES, scope="ann", path=PATH, insert={"insert_text": "added"})


def times_applied(api, wire):
    wire.mend()
    return api.read(PATH)["contents"].count("added")


@each(THROTTLES, CANCELLATIONS, NEVER_SENT, UNANSWERED)
def test_passing_error_is_retried(api, wire, fault):
    wire.script(TRANSACT, fault, fault)
    ok(insert(api))
    assert (len(wire.sent), times_applied(api, wire)) == (3, 1)


@each(THROTTLES, CANCELLATIONS, NEVER_SENT)
def test_lasting_refusal_says_that_nothing_was_written(api, wire, fault):
    wire.script(TRANSACT, then=fault)
    reply = insert(api)
    refused(reply, 503 if fault in NEVER_SENT.values() else 429)
    assert reply.headers["retry-after"]
    assert times_applied(api, wire) == 0


@each(UNANSWERED)
def test_lost_reply_applies_once_and_reports_no_conflict(api, wire, fault):
    wire.script(TRANSACT, applied_and(fault))
    assert ok(insert(api))["version"] == 2
    assert times_applied(api, wire) == 1
    wire.script(TRANSACT, applied_and(fault))
    api.save("/memories/new")


@each(THROTTLES, NEVER_SENT, UNANSWERED, {"TransactionConflict": cancelled("TransactionConflict")})
def test_outcome_that_stays_unknown_is_never_called_safe_to_retry(api, wire, fault):
    wire.script(TRANSACT, applied_and(raising(ReadTimeoutError)), then=fault)
    reply = insert(api)
    refused(reply, 500)
    assert reply.headers["x-should-retry"] == "false"
    assert times_applied(api, wire) == 1


def test_request_that_arrives_after_its_own_retry_applies_once(api, wire):
    def overtaken_by_the_first(request, deliver):
        reply = cancelled("TransactionConflict")(request, deliver)
        assert deliver(wire.sent[0]).status_code == 200
        return reply

    wire.script(TRANSACT, raising(ReadTimeoutError), overtaken_by_the_first)
    ok(insert(api))
    assert times_applied(api, wire) == 1


@each(PERMANENT)
def test_permanent_error_is_a_500_at_once(api, wire, fault):
    wire.script(TRANSACT, then=fault)
    refused(insert(api), 500)
    assert (len(wire.sent), times_applied(api, wire)) == (1, 0)


@each(THROTTLES, NEVER_SENT, UNANSWERED, {"unprocessed": faults.reading_only(0)})
def test_failed_read_is_retried_and_never_taken_for_a_missing_row(api, wire, fault):
    wire.script(GET, fault, fault)
    assert api.read(PATH)["contents"] == "first"
    wire.script(GET, then=fault)
    assert api.get(f"{ENTRIES}:get", scope="ann", path=PATH).status_code in (429, 503)


def test_body_whose_chunks_stay_unprocessed_is_not_committed(api, wire):
    wire.script(WRITE, None, then=faults.writing_only(0))
    refused(api.post(ENTRIES, scope="ann", path="/memories/large", contents="x" * 9000), 429)
    assert api.paths() == [PATH]


@pytest.mark.on_engines("ministack")
def test_every_family_is_right_when_each_batch_and_page_holds_one_row(rig):
    wire = Wire(rig.backend.table.client)

    def starve():
        wire.script(GET, then=faults.reading_only(1))
        wire.script(WRITE, then=faults.writing_only(1))
        wire.script("Query", then=faults.one_row_a_page)

    starve()
    rig.api.create_store()
    conversation = seed(rig.api, "ann", "zanzibar", entries=4)
    rig.drain()
    starved = everything(rig.api, "ann", "zanzibar", conversation)
    assert all("zanzibar" in reply for reply in starved)
    wire.mend()
    assert everything(rig.api, "ann", "zanzibar", conversation) == starved
    starve()
    ok(rig.api.delete(f"{STORE}/scopes", scope="ann"))
    rig.drain()
    assert rig.rows_holding("zanzibar") == []
