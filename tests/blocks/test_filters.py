from itertools import combinations, count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.api import ok
from tests.support.histories import MEMORY, add, failed, pairs, records
from tests.support.seeding import bound

EVERYTHING = ["17:a", "17:c", "17:d", "7:a", "7:b", "7:c"]
FILTERS = [
    ({"conversationId": "7"}, ["7:a", "7:b", "7:c"]),
    ({"id": "7"}, ["7:a", "7:b", "7:c"]),
    ({"blockId": "a"}, ["17:a", "7:a"]),
    ({"blockName": "Agent"}, ["17:a", "7:a", "7:b"]),
    ({"blockName": "unknown"}, ["17:d"]),
    ({"conversationId": "7", "blockId": "a"}, ["7:a"]),
    ({"id": "17", "blockId": "c"}, ["17:c"]),
    ({"conversationId": "7", "blockName": "Agent"}, ["7:a", "7:b"]),
    ({"id": "17", "blockName": "Agent"}, ["17:a"]),
    ({"blockId": "a", "blockName": "Agent"}, ["17:a", "7:a"]),
    ({"conversationId": "7", "blockId": "b", "blockName": "Agent"}, ["7:b"]),
    ({"id": "7", "blockId": "b", "blockName": "Agent"}, ["7:b"]),
    ({"conversationId": "1"}, []),
    ({"blockName": "agent"}, []),
    ({"conversationId": "17", "blockId": "b"}, []),
    ({"conversationId": "7", "blockName": "unknown"}, []),
    ({"blockId": "a", "blockName": "Critic"}, []),
    ({"conversationId": "7", "blockId": "a", "blockName": "Critic"}, []),
]


def keys(api, **query):
    return sorted(record["key"] for record in records(api, **query))


@pytest.mark.parametrize(("query", "expected"), FILTERS, ids=str)
def test_get_and_delete_reach_the_records_that_match_every_filter(filled, query, expected):
    found = ok(filled.get(MEMORY, **query))
    assert (found["success"], sorted(record["key"] for record in found["memories"])) == (True, expected)
    for record in found["memories"]:
        assert record["data"] == [{"role": "user", "content": f"{record['conversationId']} in {record['blockId']}"}]

    deleted = ok(filled.delete(MEMORY, **query))
    assert deleted == {
        "success": True,
        "message": found["message"].replace("Found", "Deleted"),
        "deletedCount": len(expected),
    }
    assert keys(filled) == [key for key in EVERYTHING if key not in expected]
    assert keys(filled, workflowId="other") == EVERYTHING
    assert ok(filled.delete(MEMORY, **query))["deletedCount"] == 0


def test_no_match_is_a_success(api):
    assert ok(api.get(MEMORY)) == {"success": True, "memories": [], "message": "Found 0 memories"}
    assert ok(api.delete(MEMORY, blockId="a")) == {"success": True, "message": "Deleted 0 memories", "deletedCount": 0}


def test_a_missing_empty_or_misspelt_filter_is_never_everything(filled, rig):
    before = rig.all_rows()
    assert "a delete needs a filter" in failed(filled.delete(MEMORY))
    assert "a delete needs a filter" in failed(filled.delete(MEMORY, workflowId="other"))
    for call in (filled.get, filled.delete):
        for name in ("conversationId", "id", "blockId", "blockName", "workflowId"):
            assert failed(call(MEMORY, **{"blockId": "a", name: ""})).startswith(f"{name} must be")
        for name in ("conversationID", "conversation_id"):
            assert failed(call(MEMORY, blockId="a", **{name: "7"})).startswith(f"{name} is not a known field")
    assert "lastMessages" in failed(filled.delete(MEMORY, blockId="a", lastMessages=1))
    assert rig.all_rows() == before


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_null_filter_is_never_everything(filled, rig, method):
    before = rig.all_rows()
    for name in ("conversationId", "id", "blockId", "blockName", "workflowId"):
        body = {"blockId": "a", "blockName": "Agent", name: None}
        assert failed(filled.request(method, MEMORY, json=body)).startswith(f"{name} must not be null")
    assert rig.all_rows() == before


def test_the_longest_ids_fit_a_key(api):
    longest = dict.fromkeys(("workflowId", "blockId", "blockName"), "é" * 128)
    add(api, "é" * 128, **longest)
    assert ok(api.delete(MEMORY, **longest))["deletedCount"] == 1


# Few pieces, so that ids are often each other's prefixes, patterns or halves.
PIECES = ["a", "A", "7", "%", "_", ":", "#", "*", "\\", " ", "/", "&", "+", "é", "e\u0301", "\u2028", "\U0010ffff"]
IDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=2).map("".join) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=8
)
FIELDS = ("conversationId", "blockId", "blockName")
SUBSETS = [subset for size in (1, 2, 3) for subset in combinations(FIELDS, size)]
_scopes = count()


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(left=IDS, right=IDS, data=st.data())
def test_filters_are_exact_whatever_an_id_holds(api, left, right, data):
    api = bound(api, str(next(_scopes)))
    ids = st.sampled_from([left, right, left + right, f"{left}:{right}", f"{left}%"])
    added = data.draw(st.lists(st.tuples(ids, ids, ids, ids), min_size=4, max_size=10))
    for workflow, conversation, block, name in added:
        add(api, conversation, workflowId=workflow, blockId=block, blockName=name)
    names = {(workflow, block): name for workflow, _, block, name in added}
    stored = {(workflow, conversation, block, names[workflow, block]) for workflow, conversation, block, _ in added}

    def model(query):
        rows = [dict(zip(("workflowId", *FIELDS), row, strict=True)) for row in stored]
        return sorted((row["conversationId"], row["blockId"]) for row in rows if query.items() <= row.items())

    def draw_query(subset):
        workflow, *near = data.draw(st.sampled_from(added))
        values = dict(zip(FIELDS, near, strict=True))
        return {"workflowId": workflow} | {name: data.draw(st.just(values[name]) | ids) for name in subset}

    for query in map(draw_query, SUBSETS):
        assert pairs(api, **query) == model(query)
    query = draw_query(data.draw(st.sampled_from(SUBSETS)))
    gone = {(query["workflowId"], *pair) for pair in model(query)}
    assert ok(api.delete(MEMORY, **query))["deletedCount"] == len(gone)
    stored = {row for row in stored if row[:3] not in gone}
    for workflow in {row[0] for row in added}:
        assert pairs(api, workflowId=workflow) == model({"workflowId": workflow})
