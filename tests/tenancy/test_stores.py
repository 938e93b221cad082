import uuid

import pytest

from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, ok, refused


def names(page):
    return [store["name"] for store in ok(page)["memory_stores"]]


@pytest.mark.on_engines("sqlite", "moto", "ministack")
def test_store_is_created_read_updated_and_deleted(rig):
    api = rig.api
    created = api.create_store("Main.Default.Notes", description="first")
    assert created == ok(api.get(f"{STORES}/MAIN.default.notes"))
    assert uuid.UUID(created.pop("memory_store_id"))
    assert created.pop("created_at") == created.pop("updated_at") > 1_700_000_000_000
    assert created == {
        "name": "notes",
        "catalog_name": "main",
        "schema_name": "default",
        "full_name": STORE_NAME,
        "description": "first",
        "owner": "admin",
        "created_by": "admin",
        "securable_type": "MEMORY_STORE",
        "history_days": 30,
        "trash_days": 7,
        "search_conversations": True,
        "shared_scopes": [],
    }
    updated = ok(api.patch(STORE, memory_store={"description": "second"}, update_mask="description"))
    assert updated["description"] == "second"
    assert ok(api.get(STORE)) == updated
    assert ok(api.delete(STORE)) == {}
    refused(api.get(STORE), 404)
    refused(api.delete(STORE), 404)


def test_duplicate_store_is_refused_in_any_case(api):
    error = refused(api.post(STORES, catalog_name="main", schema_name="default", name="NOTES"), 409)
    assert "already exists" in error["message"]


@pytest.mark.parametrize("name", ["", "a.b", "a b", "é", "a#b", "a\n", "a" * 256, "\u212a", None])
@pytest.mark.parametrize("field", ["catalog_name", "schema_name", "name"])
def test_bad_name_is_refused(rig, field, name):
    refused(rig.api.post(STORES, **{"catalog_name": "c", "schema_name": "s", "name": "n", field: name}), param=field)


def test_longest_names_work(rig):
    name = ".".join(letter * 255 for letter in "csn")
    rig.api.create_store(name)
    assert ok(rig.api.post(f"{STORES}/{name}/entries", scope="ann", path="/memories/a"))["memory_store_name"] == name


def test_list_pages_through_one_schema(rig):
    for name in ("c.s.b", "c.s.a", "c.s.c", "c.s2.a", "c2.s.a"):
        rig.api.create_store(name)
    first = rig.api.get(STORES, catalog_name="c", schema_name="S", max_results=2)
    last = rig.api.get(STORES, catalog_name="c", schema_name="s", page_token=first.json()["next_page_token"])
    assert (names(first), names(last)) == (["a", "b"], ["c"])
    assert "next_page_token" not in last.json()
    assert ok(rig.api.get(STORES, catalog_name="c", schema_name="none")) == {"memory_stores": []}
    refused(rig.api.get(STORES, catalog_name="c", schema_name="s2", page_token=first.json()["next_page_token"]))
    refused(rig.api.get(STORES, catalog_name="c"), param="schema_name")
    assert len(names(rig.api.get("/api/memhold/v1/stores"))) == 5


def test_update_sets_only_what_the_mask_names(api):
    settings = {"description": "d", "history_days": 7, "conversation_ttl_seconds": 60}
    store = ok(api.patch(f"{STORE}?update_mask=history_days,conversation_ttl_seconds", memory_store=settings))
    assert (store["description"], store["history_days"], store["conversation_ttl_seconds"]) == ("", 7, 60)
    store = ok(api.patch(STORE, memory_store={}, update_mask="conversation_ttl_seconds"))
    assert (store["history_days"], store.get("conversation_ttl_seconds")) == (7, None)
    assert ok(api.patch(STORE, memory_store={"description": "e"}))["history_days"] == 7
    refused(api.patch(STORE, memory_store={"name": "x"}, update_mask="name"), param="update_mask")
    refused(api.patch(STORE, memory_store={"history_days": -1}), param="memory_store.history_days")


def test_mask_alone_cannot_shorten_history(api):
    ok(api.patch(STORE, memory_store={"history_days": 365}))
    refused(
        api.patch(STORE, memory_store={"histroy_days": 400}, update_mask="history_days"),
        param="memory_store.history_days",
    )
    assert ok(api.get(STORE))["history_days"] == 365


def test_recreated_store_starts_empty_without_the_old_grants_and_tokens(rig, api):
    api.save("/memories/a", "old")
    api.grant("app", "READ_MEMORY_STORE")
    granted, bound = api.mint(principal="app"), api.mint(memory_store=STORE_NAME)
    ok(api.delete(STORE))
    refused(api.get(ENTRIES, scope="ann"), 404)
    api.create_store()
    assert api.paths() == []
    api.save("/memories/b", "new")
    rig.settle()
    assert api.paths() == ["/memories/b"]
    refused(granted.get(ENTRIES, scope="ann"), 403)
    refused(bound.get(ENTRIES, scope="ann"), 403)


def test_delete_refuses_a_field_that_it_does_not_know(api):
    refused(api.delete(STORE, scope="ann"), param="scope")
    ok(api.get(STORE))


def test_trash_days_are_set_and_changed_but_never_cleared(rig):
    assert rig.api.create_store(trash_days=0)["trash_days"] == 0
    changed = ok(rig.api.patch(STORE, memory_store={"trash_days": 3}))
    assert (changed["trash_days"], changed["history_days"]) == (3, 30)
    refused(rig.api.patch(STORE, memory_store={}, update_mask="trash_days"), param="memory_store.trash_days")
