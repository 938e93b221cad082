"""The unmodified databricks-sdk against a real server."""

import pytest
from databricks.sdk import WorkspaceClient, errors

from tests.support.api import STORES, TOKENS, UC

pytestmark = pytest.mark.on_engines("sqlite", "ministack")


@pytest.fixture
def workspace(server):
    return WorkspaceClient(host=server.url, token=server.token)


def test_sdk_drives_every_store_and_entry_route(workspace):
    do = workspace.api_client.do
    store = do("POST", STORES, body={"catalog_name": "sdk", "schema_name": "tour", "name": "notes"})
    url = f"{STORES}/{store['full_name']}"
    entries, where = f"{url}/entries", {"scope": "user-42", "path": "/memories/tone.md"}
    assert do("GET", url) == store
    assert do("GET", STORES, query={"catalog_name": "sdk", "schema_name": "tour"}) == {"memory_stores": [store]}
    assert (
        do("PATCH", url, body={"memory_store": {"description": "d"}, "update_mask": "description"})["description"]
        == "d"
    )

    created = do("POST", entries, query={"scope": "user-42"}, body={"path": where["path"], "contents": "formal tone"})
    assert do("GET", f"{entries}:get", query=where) == created
    do(
        "POST",
        entries,
        query={"scope": "user-42", "overwrite": True},
        body={"path": where["path"], "contents": "dry tone"},
    )
    do("PATCH", entries, body=where | {"str_replace": {"old_str": "dry", "new_str": "casual"}})
    do("POST", f"{entries}:batchCreate", body={"scope": "user-42", "entries": [{"path": "/memories/b c+d&é"}]})
    listed = do("GET", entries, query={"scope": "user-42", "view": "full"})["entries"]
    assert [entry["contents"] for entry in listed] == ["", "casual tone"]
    [result] = do("POST", f"{entries}:search", body={"scope": "user-42", "query": "casual"})["results"]
    assert result["memory_entry"] == listed[1]

    assert len(do("GET", f"{entries}:history", query=where)["versions"]) == 3
    assert do("POST", f"{entries}:restore", body=where | {"version": 1})["contents"] == "formal tone"
    assert do("DELETE", f"{entries}:history", query=where) == {}
    assert do("POST", f"{entries}:rename", body=where | {"new_path": "/memories/z"})["path"] == "/memories/z"
    assert do("DELETE", entries, query={"scope": "user-42", "path": "/memories/b c+d&é"}) == {}
    assert do("GET", f"{url}/scopes") == {"scopes": [{"scope": "user-42"}]}
    assert do("DELETE", f"{url}/scopes", query={"scope": "user-42"}) == {"existed": True}
    assert do("DELETE", url) == {}


def test_sdk_raises_its_own_errors(server, workspace, store_name):
    do, entries = workspace.api_client.do, f"{STORES}/{store_name}/entries"
    entry = {"scope": "ann", "path": "/memories/a"}
    with pytest.raises(errors.NotFound, match="not found"):
        do("GET", f"{entries}:get", query=entry)
    do("POST", entries, body=entry)
    with pytest.raises(errors.AlreadyExists, match="already exists"):
        do("POST", entries, body=entry)
    with pytest.raises(errors.InvalidParameterValue, match="path must start with /memories/"):
        do("POST", entries, body=entry | {"path": "Unexpected error"})
    with pytest.raises(errors.Aborted):
        do("DELETE", entries, query=entry | {"expected_version": 2})
    with pytest.raises(errors.NotFound):
        do("GET", "/api/2.0/clusters/list")
    with pytest.raises(errors.Unauthenticated):
        WorkspaceClient(host=server.url, token="wrong").current_user.me()


def test_sdk_identifies_and_grants(server, workspace, store_name):
    do = workspace.api_client.do
    app = WorkspaceClient(host=server.url, token=do("POST", TOKENS, body={"principal": "sdk-app"})["token"])
    assert app.current_user.me().user_name == "sdk-app"
    with pytest.raises(errors.PermissionDenied):
        app.api_client.do("GET", f"{STORES}/{store_name}")
    changes = [{"principal": "sdk-app", "add": ["READ_MEMORY_STORE"]}]
    do("PATCH", f"{UC}/permissions/memory_store/{store_name}", body={"changes": changes})
    assert app.api_client.do("GET", f"{STORES}/{store_name}")["full_name"] == store_name
    assert [each.principal for each in workspace.grants.get("memory_store", store_name).privilege_assignments] == [
        "sdk-app"
    ]
