import pytest

from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, UC, ok, refused

PERMISSIONS = f"{UC}/permissions/memory_store/{STORE_NAME}"
READ, WRITE = "READ_MEMORY_STORE", "WRITE_MEMORY_STORE"
PATH = "/memories/a"


@pytest.fixture
def app(api):
    return api.mint(principal="app")


@pytest.mark.parametrize("on", [f"MEMORY_STORE/{STORE_NAME}", "Schema/Main.default", "catalog/main"])
def test_grant_reaches_the_store_until_it_is_revoked(api, app, on):
    refused(app.get(STORE), 403)
    assert api.grant("app", READ, on=on) == {"privilege_assignments": [{"principal": "app", "privileges": [READ]}]}
    ok(app.get(STORE))
    revoked = api.patch(f"{UC}/permissions/{on}", changes=[{"principal": "app", "remove": [READ]}])
    assert ok(revoked) == ok(api.get(f"{UC}/permissions/{on}")) == {"privilege_assignments": []}
    refused(app.get(STORE), 403)


@pytest.mark.parametrize("on", ["schema/main.defaults", "schema/other.default", "catalog/mai", "catalog/default"])
def test_grant_on_a_neighbour_does_not_reach_the_store(api, app, on):
    api.grant("app", "ALL_PRIVILEGES", on=on)
    refused(app.get(STORE), 403)


def test_removing_one_privilege_from_all_takes_it_away(api, app):
    api.grant("app", "ALL_PRIVILEGES")
    ok(api.patch(PERMISSIONS, changes=[{"principal": "app", "remove": [WRITE]}]))
    ok(app.get(STORE))
    refused(app.post(ENTRIES, scope="ann", path=PATH), 403)
    ok(api.patch(PERMISSIONS, changes=[{"principal": "app", "remove": ["ALL_PRIVILEGES"]}]))
    refused(app.get(STORE), 403)


def test_creator_owns_the_store_and_listing_hides_the_unreadable(api, app):
    api.grant("app", "CREATE_MEMORY_STORE", "USE_SCHEMA", on="schema/main.default")
    assert app.create_store("main.default.own")["owner"] == "app"
    app.grant("friend", READ, on="memory_store/main.default.own")
    page = ok(app.get(STORES, catalog_name="main", schema_name="default", max_results=1))
    assert ([store["name"] for store in page["memory_stores"]], "next_page_token" in page) == (["own"], False)
    ok(app.delete(f"{STORES}/main.default.own"))


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({"add": ["SELECT"]}, "changes[1].add[0]"),
        ({"removes": [READ]}, "changes[1].removes"),
        ({"add": [READ], "remove": [READ]}, "changes[1]"),
    ],
)
def test_bad_change_applies_none(api, change, param):
    refused(
        api.patch(PERMISSIONS, changes=[{"principal": "a", "add": [READ]}, {"principal": "b", **change}]), param=param
    )
    assert ok(api.get(PERMISSIONS)) == {"privilege_assignments": []}


def test_bad_securable_is_named(api):
    refused(api.get(f"{UC}/permissions/table/main.default.notes"), param="securable_type")
    refused(api.get(f"{UC}/permissions/schema/main"), param="name")


def test_writer_who_cannot_read_learns_no_stored_text(api, app):
    api.grant("app", WRITE)
    api.save(PATH, "quokka", description="quokka")
    replies = [
        app.patch(ENTRIES, scope="ann", path=PATH, insert={"insert_text": "x"}),
        app.patch(ENTRIES, scope="ann", path=PATH, expire_time=None),
        app.post(f"{ENTRIES}:restore", scope="ann", path=PATH, version=1),
        app.post(f"{ENTRIES}:rename", scope="ann", path=PATH, new_path="/memories/b"),
    ]
    assert [{"contents", "description"} & set(ok(reply)) for reply in replies] == [set()] * 4
    sent = ok(app.patch(ENTRIES, scope="ann", path="/memories/b", replace_all={"contents": "mine"}))
    assert (sent["contents"], "description" in sent) == ("mine", False)
    refused(app.patch(ENTRIES, scope="ann", path="/memories/b", str_replace={"old_str": "m", "new_str": ""}), 403)
