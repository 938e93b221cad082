import pytest

from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, TOKENS, ok, refused

ME = "/api/2.0/preview/scim/v2/Me"


def principals(page):
    return sorted(token["principal"] for token in ok(page)["tokens"])


def test_token_works_in_either_header_and_is_stored_only_as_a_hash(rig, api):
    minted = ok(api.post(TOKENS, principal="app", comment="ci"))
    assert ok(api.using(minted["token"]).get(ME)) == {"id": "app", "userName": "app"}
    assert ok(api.using(None).with_headers({"X-API-Key": minted["token"]}).get(ME))["id"] == "app"
    assert rig.rows_holding(minted.pop("token")) == []
    assert ok(api.get(TOKENS)) == {"tokens": [minted]}


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic dXNlcjpwYXNz", b"Bearer \xff\xfe"])
def test_bad_token_is_a_401_whatever_else_is_wrong(api, header):
    stranger = api.with_headers({"Authorization": header})
    for response in (stranger.get(STORE), stranger.get(f"{STORES}/no.such.store"), stranger.post(ENTRIES, path=7)):
        assert refused(response, 401)["error_code"] == "UNAUTHENTICATED"


def test_token_ends_with_its_lifetime_and_never_after_its_minter(rig, api):
    short = api.mint(principal="app", lifetime_seconds=60)
    children = [short.mint(), short.mint(lifetime_seconds=3600)]
    ok(children[0].get(ME))
    rig.clock.skip(61)
    for token in (short, *children):
        refused(token.get(ME), 401)
    assert ok(api.get(TOKENS)) == {"tokens": []}


def test_revoking_a_token_leaves_those_that_it_minted(api):
    old = ok(api.post(TOKENS, principal="app"))
    new = api.using(old["token"]).mint()
    assert ok(new.delete(f"{TOKENS}/{old['token_id']}")) == {}
    refused(api.using(old["token"]).get(ME), 401)
    ok(new.get(ME))
    refused(new.delete(f"{TOKENS}/{old['token_id']}"), 404)


@pytest.mark.on_engines("sqlite", "ministack")
def test_revoking_a_principal_ends_all_of_its_tokens_and_no_others(rig, api):
    first = api.mint(principal="app", comment="quokka")
    tokens = [first, first.mint(scope="ann"), first.mint(memory_store=STORE_NAME)]
    neighbour = api.mint(principal="app2")
    ok(api.delete(TOKENS, principal="app"))
    later = api.mint(principal="app")
    for token in tokens:
        refused(token.get(ENTRIES, scope="bob"), 401)
    assert principals(api.get(TOKENS)) == ["app", "app2"]
    rig.settle()
    assert [ok(token.get(ME))["id"] for token in (later, neighbour)] == ["app", "app2"]
    assert rig.rows_holding("quokka") == []
    refused(api.delete(TOKENS), param="principal")


def test_only_admin_acts_for_another_principal(api):
    app, other = api.mint(principal="app"), ok(api.post(TOKENS, principal="other"))
    refused(app.post(TOKENS, principal="admin"), 403)
    refused(app.get(TOKENS, principal="other"), 403)
    refused(app.delete(TOKENS, principal="other"), 403)
    refused(app.delete(f"{TOKENS}/{other['token_id']}"), 403)
    assert principals(app.get(TOKENS)) == ["app"]
    assert principals(api.get(TOKENS, principal="other")) == ["other"]


def test_tokens_are_listed_in_pages(api):
    minted = {ok(api.post(TOKENS, principal="app"))["token_id"] for _ in range(5)}
    first = ok(api.get(TOKENS, page_size=3))
    last = ok(api.get(TOKENS, page_size=3, page_token=first["next_page_token"]))
    assert sorted(token["token_id"] for token in first["tokens"] + last["tokens"]) == sorted(minted)


@pytest.mark.parametrize(
    "fields",
    [
        {"scopes": "ann"},
        {"scope": None},
        {"scope": ""},
        {"principal": None},
        {"read_only": "yes"},
        {"lifetime_seconds": 0},
    ],
)
def test_slip_in_a_token_request_never_gives_a_wider_token(api, fields):
    refused(api.post(TOKENS, **fields), param=next(iter(fields)))
    assert ok(api.get(TOKENS)) == {"tokens": []}


def test_token_cannot_be_bound_to_a_missing_store(api):
    refused(api.post(TOKENS, memory_store="main.default.missing"), 404, "memory_store")
