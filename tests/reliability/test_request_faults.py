"""Each request meets each fault at each of its storage calls."""

import re

import pytest

from memhold.api.families import endpoints
from tests.reliability.catalog import READS, REQUESTS, WRITES
from tests.reliability.depth import LONG, sample
from tests.reliability.faults import FaultAt, Recorder, every_fault
from tests.reliability.view import body, differences
from tests.reliability.world import assert_same
from tests.support.api import UC, ok

pytestmark = pytest.mark.slow

NOTHING_WRITTEN = (429, 503)
UNFINISHED = "a reply that asks for the rest to be sent again"


def faulty_runs(world, name):
    """Yield each run's status and its description, with the world as the run left it."""
    request = REQUESTS[name]
    world.reset()
    clean = world.send(request, recorder := Recorder())
    ok(clean)
    cases = every_fault(recorder.calls)
    # Faults at the calls that write leave the most behind, so even the quick mode tries them all.
    writing = [case for case in cases if recorder.calls[case[0]].writes]
    reading = [case for case in cases if case not in writing]
    for number, fault in [*writing, *sample(reading, quick=4, seed=name)]:
        world.reset()
        reply = world.send(request, FaultAt(number, fault))
        status = reply.status_code
        where = f"{fault.name} at call {number} ({recorder.calls[number].method}) gave {status}"
        assert status in ((200,) if fault.harmless else (200, 500, *NOTHING_WRITTEN)), where
        if status == 500:
            assert reply.headers["x-should-retry"] == "false", where
        elif status == 200 and body(reply) != body(clean):
            assert not fault.harmless, where
            assert request.bulk and stopped_early(reply.json(), clean.json()), where
            status = UNFINISHED
        yield status, where


def stopped_early(reply, whole):
    return len(reply["outcomes"]) < len(whole["outcomes"]) if "outcomes" in whole else reply.get("done") is False


@pytest.mark.parametrize("name", READS)
def test_read_is_right_or_refused_and_writes_nothing(world, name):
    for status, where in faulty_runs(world, name):
        assert status != 500, where
        assert world.is_untouched(), where


@pytest.mark.parametrize("name", WRITES)
def test_write_applies_wholly_or_not_at_all_and_its_status_is_true(world, name):
    request, before = WRITES[name], world.untouched
    world.reset()
    ok(world.send(request))
    shape, after = world.shape(), world.outcome()
    assert after.now != before.now
    # Many faults leave the same rows, and the quick mode follows each such state through its day only once.
    known = {frozenset(): before, shape: after}
    for status, where in faulty_runs(world, name):
        if request.bulk and status in (500, UNFINISHED):
            if world.shape() not in known:
                assert_each_record_whole(world.look(), before.now, after.now, where)
            status = world.send(request).status_code
        if (shape := world.shape()) not in known or (LONG and shape):
            known[shape] = world.outcome()
        applied = status == 200 or (status == 500 and known[shape].now != before.now)
        assert_same(known[shape], after if applied else before, where)


def assert_each_record_whole(found, before, after, where):
    # A score depends on the other entries too, and an import may bring a conversation before its items.
    for key in {*found, *before} - {key for key in found if key[0] in ("found", "conversation")}:
        assert found.get(key) in (before.get(key), after.get(key)), where


@pytest.mark.parametrize("name", [name for name, request in WRITES.items() if request.keyed])
def test_keyed_write_repeated_after_any_fault_applies_once(world, name):
    first = world.send(WRITES[name])
    after, checked = world.look(), set()
    for _, where in faulty_runs(world, name):
        assert body(world.send(WRITES[name])) == body(first), where
        if LONG or world.shape() not in checked:
            assert differences(world.look(), after) == {}, where
            checked.add(world.shape())


def test_catalog_has_a_request_for_every_route():
    sent = [(request.method, request.url.replace("/v1/conv", f"{UC}/conv")) for request in REQUESTS.values()]
    missing = [
        endpoint.function.__name__
        for endpoint in endpoints()
        if endpoint.documented
        and not endpoint.is_public
        and not any(
            method == endpoint.method and re.fullmatch(re.sub("{.+?}", "[^/]+", endpoint.path), url)
            for method, url in sent
        )
    ]
    # It writes one row that no caller can read.
    assert missing == ["import_part"]
