"""A caller that was let in once is checked again. Each test changes something in between, through another server."""

import pytest

from memhold.runtime.backends import open_embedded
from tests.support.api import ENTRIES, STORE, STORE_NAME, TOKENS, UC, ok, refused
from tests.support.rig import Rig

READ, WRITE = "READ_MEMORY_STORE", "WRITE_MEMORY_STORE"
PATH = "/memories/a"


@pytest.fixture
def other(rig, api, tmp_path):
    """The admin of a second server on the same files."""
    backend = open_embedded(tmp_path / "data", rig.backend.settings, rig.clock)
    with Rig(backend) as second:
        yield second.api
    backend.table.close()
    backend.index.close()


@pytest.fixture
def token(api):
    api.save(PATH, "walrus")
    api.grant("app", READ, on="catalog/main")
    api.grant("app", WRITE)
    return ok(api.post(TOKENS, principal="app", lifetime_seconds=60))


@pytest.fixture
def app(api, token):
    """Has just read and written."""
    app = api.using(token["token"])
    ok(read(app))
    ok(describe(app))
    return app


def read(caller, scope="ann"):
    return caller.get(f"{ENTRIES}:get", scope=scope, path=PATH)


def describe(caller):
    return caller.patch(ENTRIES, scope="ann", path=PATH, description="a note")


def test_revoked_token_is_refused(app, token, other):
    ok(other.delete(f"{TOKENS}/{token['token_id']}"))
    refused(read(app), 401)


def test_revoked_principal_is_refused_even_with_a_new_epoch(app, other):
    ok(other.delete(TOKENS, principal="app"))
    other.mint(principal="app")
    refused(read(app), 401)


def test_expired_token_is_refused(rig, app):
    rig.clock.skip(61)
    refused(read(app), 401)


def test_losing_read_hides_the_text_from_a_write_and_gaining_it_shows_it_again(app, other):
    ok(other.patch(f"{UC}/permissions/catalog/main", changes=[{"principal": "app", "remove": [READ]}]))
    refused(read(app), 403)
    for _ in range(2):
        assert "contents" not in ok(describe(app))
    other.grant("app", READ, on="schema/main.default")
    assert ok(describe(app))["contents"] == "walrus"


def test_new_store_settings_apply_to_the_next_write(rig, app, other):
    ok(other.patch(STORE, memory_store={"history_days": 0}))
    ok(app.patch(ENTRIES, scope="ann", path=PATH, description="quokka"))
    ok(describe(app))
    assert rig.rows_holding("quokka") == []


def test_erased_scope_is_empty_and_its_next_write_is_kept(app, other):
    ok(other.delete(f"{STORE}/scopes", scope="ann"))
    refused(read(app), 404)
    app.save("/memories/b")
    assert other.paths() == ["/memories/b"]


def test_new_store_of_the_same_name_has_none_of_the_old_grants_or_entries(app, other):
    ok(other.delete(STORE))
    other.create_store()
    refused(read(app), 404)
    refused(describe(app), 403)


@pytest.mark.parametrize("header", [{"X-Memory-Scope": "bob"}, {"X-Memory-Store": "main.default.other"}])
def test_binding_header_confines_a_caller_that_came_without_it(app, header):
    refused(read(app.with_headers(header)), 403)


def test_one_token_keeps_the_scopes_of_its_headers_apart(api, app):
    api.save(PATH, "otter", scope="bob")
    for scope, contents in [("ann", "walrus"), ("bob", "otter")] * 2:
        assert ok(app.with_headers({"X-Memory-Scope": scope}).get(f"{ENTRIES}:get", path=PATH))["contents"] == contents


def test_being_let_in_to_read_does_not_let_in_a_write(api):
    api.save(PATH)
    reader = api.mint(memory_store=STORE_NAME, read_only=True)
    ok(read(reader))
    refused(describe(reader), 403)
