from urllib.parse import quote

import pytest

from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, ok, refused

SCOPE = "zoë 100%"


@pytest.fixture(params=["token", "headers"])
def bound(request, api):
    api.create_store("main.default.other")
    api.save("/memories/mine", scope=SCOPE)
    api.save("/memories/theirs", scope="bob")
    if request.param == "token":
        return api.mint(memory_store=STORE_NAME, scope=SCOPE)
    return api.with_headers({"X-Memory-Store": STORE_NAME.upper(), "X-Memory-Scope": quote(SCOPE)})


def test_binding_supplies_the_scope(bound):
    assert ok(bound.post(ENTRIES, path="/memories/new"))["scope"] == SCOPE
    assert [entry["path"] for entry in ok(bound.get(ENTRIES))["entries"]] == ["/memories/mine", "/memories/new"]


def test_binding_refuses_another_scope_or_store(bound):
    refused(bound.get(ENTRIES, scope="bob"), 403)
    refused(bound.get(f"{STORES}/main.default.other/entries"), 403)
    refused(bound.get(f"{STORES}/main.default.missing/entries"), 403)
    refused(bound.delete(f"{STORE}/scopes", scope="bob"), 403)
    refused(bound.delete(STORE), 403)


def test_bound_caller_lists_only_its_own_scope_and_store(bound):
    assert ok(bound.get(f"{STORE}/scopes")) == {"scopes": [{"scope": SCOPE}]}
    assert ok(bound.get(f"{STORE}/scopes", prefix="b")) == {"scopes": []}
    assert [store["name"] for store in ok(bound.get("/api/memhold/v1/stores"))["memory_stores"]] == ["notes"]


def test_header_cannot_widen_a_bound_token(api):
    refused(api.mint(scope="ann").with_headers({"X-Memory-Scope": "bob"}).get(ENTRIES), 403)


def test_token_minted_under_binding_headers_is_bound(api):
    token = api.with_headers({"X-Memory-Scope": "ann"}).mint()
    refused(token.get(ENTRIES, scope="bob"), 403)


@pytest.mark.parametrize(
    ("header", "value"), [("X-Memory-Scope", ""), ("X-Memory-Scope", "%ff"), ("X-Memory-Store", "notes")]
)
def test_bad_binding_header_is_refused_not_ignored(api, header, value):
    refused(api.with_headers({header: value}).get(ENTRIES, scope="ann"), param=header)
