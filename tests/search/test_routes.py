import subprocess
import sys

import pytest

from memhold.entries.changes import MAX_INLINE_BYTES
from memhold.search.models import MAX_TOP_K
from memhold.wire.fields import MAX_DESCRIPTION_CHARACTERS
from memhold.wire.paging import REPLY_BUDGET, json_cost
from tests.search.support import SEARCH, delete, found, results, save, save_all
from tests.support.api import STORE, ok, refused
from tests.support.rig import every_row


def test_search_needs_a_token_that_may_read_the_scope(api):
    save(api, "note", "walrus")
    request = {"scope": "ann", "query": "walrus"}
    refused(api.using(None).post(SEARCH, **request), 401)
    api.grant("writer", "WRITE_MEMORY_STORE")
    refused(api.mint(principal="writer").post(SEARCH, **request), 403)
    refused(api.mint(scope="bob").post(SEARCH, **request), 403)
    assert len(ok(api.mint(scope="ann").post(SEARCH, query="walrus"))["results"]) == 1


def test_scopes_never_see_each_other(rig, api):
    scopes = ["ann_lee", "ann-lee", "ann", "ann#", "Ann"]
    for number, scope in enumerate(scopes):
        save(api, f"note{number}", "walrus", scope=scope)
    rig.drain()
    assert [found(api, "walrus", scope=scope) for scope in scopes] == [[f"note{number}"] for number in range(5)]
    assert found(api, "walrus", scope="nobody") == []


def test_a_result_is_the_whole_entry_with_a_positive_score(api):
    save(api, "note", "walrus", description="An animal")
    [result] = results(api, "walrus")
    assert result["memory_entry"] == api.read("/memories/note")
    assert result["score"] > 0


@pytest.mark.parametrize(("top_k", "expected"), [(None, 10), (0, 10), (3, 3), (50, 50), (10**30, 50)])
def test_top_k_has_a_default_and_a_cap(api, top_k, expected):
    save_all(api, {f"note{number}": "walrus" for number in range(60)})
    assert len(found(api, "walrus", top_k=top_k)) == expected


def test_the_prefix_applies_before_top_k(api):
    save_all(api, {f"near/{number}": "walrus" for number in range(20)} | {"far/1": "a walrus among many other words"})
    assert found(api, "walrus", path_prefix="/memories/fa", top_k=1) == ["far/1"]


@pytest.mark.parametrize(
    "bad", [{"query": None}, {"query": ""}, {"query": "x" * 4097}, {"query": 7}, {"top_k": -1}, {"path_prefix": 1}]
)
def test_bad_input_names_its_field(api, bad):
    refused(api.post(SEARCH, **{"scope": "ann", "query": "walrus"} | bad), param=next(iter(bad)))


@pytest.mark.parametrize(
    "query", [" ", "\0\n", "'", "a" * 4096, "销售" * 2048, " ".join(map(str, range(1000))), "\ufdfa" * 4096]
)
def test_an_odd_query_is_answered(rig, api, query):
    save(api, "note", "walrus")
    rig.drain()
    assert found(api, query, path_prefix="/memories/\U0010ffff\0") == found(api, query) == []


def test_an_entry_with_no_words_can_be_indexed(rig, api):
    save(api, "--", "!?")
    rig.drain()
    assert found(api, "walrus") == []


def test_results_past_the_reply_budget_come_without_contents(api):
    for number in range(14):
        save(api, f"note{number:02}", "walrus " + '"' * 130_000)
    reply = api.post(SEARCH, scope="ann", query="walrus", top_k=50)
    entries = [result["memory_entry"] for result in ok(reply)["results"]]
    assert json_cost(reply.content) < 6_000_000
    assert ["contents" in entry for entry in entries] == [True] * 11 + [False] * 3
    assert [entry.get("contents_omitted") for entry in entries] == [None] * 11 + [True] * 3


def test_the_most_results_with_the_longest_inline_texts_fit_a_reply(api):
    # A control character takes the most room in JSON, and a quote the most in a path.
    contents = "walrus".ljust(MAX_INLINE_BYTES, "\1")
    for number in range(MAX_TOP_K):
        save(api, f"{number:02}".ljust(1000, '"'), contents, description="\1" * MAX_DESCRIPTION_CHARACTERS)
    reply = api.post(SEARCH, scope="ann", query="walrus", top_k=MAX_TOP_K)
    assert [result["memory_entry"]["contents"] for result in ok(reply)["results"]] == [contents] * MAX_TOP_K
    assert json_cost(reply.content) < REPLY_BUDGET


def test_deleting_all_of_150_memories_leaves_none_and_spares_others(rig, api):
    notes = {f"note{number}": "walrus" for number in range(150)}
    save_all(api, notes)
    save(api, "note", "walrus", scope="bob")
    rig.drain()
    for name in notes:
        delete(api, name)
    assert found(api, "walrus") == []
    assert found(api, "walrus", scope="bob") == ["note"]


def test_a_deleted_store_leaves_an_empty_index(rig, api):
    save(api, "note", "walrus")
    rig.drain()
    assert found(api, "walrus") == ["note"]
    ok(api.delete(STORE))
    api.create_store()
    assert found(api, "walrus") == []
    rig.drain()
    assert every_row(rig.raw.index) == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("api.databricks.entry_models", "numpy boto3 fastapi"),
        ("api.databricks.entries", "numpy"),
        ("runtime.worker", "numpy"),
    ],
)
def test_start_up_does_not_pay_for_heavy_modules(module, heavy):
    check = f"import sys, memhold.{module}; print(*set({heavy.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == []
