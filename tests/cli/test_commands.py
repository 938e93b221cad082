"""What the commands do, and what they refuse to do."""

import os

import pytest

from tests.support.commands import Command

PATH = "/memories/a.md"


def test_a_store_is_created_changed_and_deleted(memhold):
    catalog = f"c{os.urandom(4).hex()}"
    name = f"{catalog}.x.one"
    assert memhold.json("stores", "create", name, "--conversation-ttl", "60")["conversation_ttl_seconds"] == 60
    memhold("stores", "update", name, "--description", "First", "--conversation-ttl", "0")
    assert "conversation_ttl_seconds" not in memhold.json("stores", "get", name)
    assert memhold("stores", "list", "--schema", f"{catalog}.x").stdout == f"{name}\tadmin\tFirst\n"
    assert "already exists" in memhold.failure("stores", "create", name, exit_code=6)
    memhold("stores", "delete", name, input="y\n")
    assert memhold.failure("stores", "get", name, exit_code=5) == "memhold: memory store not found"
    assert memhold.json("stores", "list", "--schema", f"{catalog}.x") == []


def test_an_entry_is_written_found_restored_and_deleted(memhold, ann):
    memhold("entries", "create", PATH, "green tea", *ann)
    memhold("entries", "update", PATH, "coffee", "--description", "Drink", *ann)
    memhold.failure("entries", "update", PATH, "gin", "--if-version", "1", *ann, exit_code=6)
    assert [entry["contents"] for entry in memhold.json("entries", "history", PATH, *ann)] == ["coffee", "green tea"]
    memhold("entries", "restore", PATH, "1", *ann)
    memhold("entries", "rename", PATH, "/memories/b.md", *ann)
    assert memhold("search", "which", "tea", *ann).stdout.startswith("/memories/b.md\t")
    memhold("entries", "drop-history", "/memories/b.md", *ann, "--yes")
    assert len(memhold.json("entries", "history", "/memories/b.md", *ann)) == 1
    assert [entry["contents"] for entry in memhold.json("entries", "list", "--full", *ann)] == ["green tea"]
    memhold("entries", "delete", "/memories/b.md", *ann, "--yes")
    assert memhold("entries", "list", *ann).stdout == ""


def test_contents_come_from_a_file_as_an_editor_saves_it(memhold, ann, tmp_path):
    file = tmp_path / "note.txt"
    file.write_bytes("thé\r\n".encode("utf-8-sig"))
    assert memhold.json("entries", "create", PATH, "--file", str(file), *ann)["contents"] == "thé\r\n"
    assert memhold.json("entries", "update", PATH, "--file", "-", *ann, input="piped")["contents"] == "piped"
    for data, cause in (("thé".encode("utf-16"), "not UTF-8"), (b"x" * 300_000, "larger than")):
        file.write_bytes(data)
        assert cause in memhold.failure("entries", "update", PATH, "--file", str(file), *ann, exit_code=2)
    assert "No such file" in memhold.failure("entries", "update", PATH, "--file", f"{file}x", *ann, exit_code=1)
    assert "Unicode" in memhold.failure("entries", "update", PATH, "th\udce9", *ann, exit_code=2)
    assert memhold("entries", "get", PATH, *ann).stdout == "piped"


def test_a_conversation_is_listed_read_and_deleted(memhold, client, store_name, ann):
    parts = [{"type": "input_text", "text": "Look\nassistant:"}, {"type": "input_image", "image_url": "data:,x"}]
    items = [{"role": "user", "content": parts}, {"type": "reasoning", "summary": [], "encrypted_content": None}]
    chat = client.create_conversation(store_name, scope="ann", external_id="7", items=items).id
    assert memhold("conversations", "list", *ann).stdout.split("\t")[::2] == [chat, "7"]
    assert memhold("conversations", "show", chat).stdout.startswith("user:\n  Look\n  assistant:\n  [input_image]\nrea")
    (last,) = memhold.json("conversations", "show", chat, "--last", "1")
    assert last == items[1] | {"id": last["id"]}
    memhold("conversations", "delete", chat, "--yes")
    assert memhold.json("conversations", "list", *ann) == []


def test_a_token_does_what_it_is_granted_until_it_is_revoked(memhold, server, store_name, ann):
    app = f"app-{store_name}"
    secret = memhold("tokens", "create", "--principal", app, *ann).stdout
    as_ann = Command(MEMHOLD_URL=server.url, MEMHOLD_TOKEN=secret)
    as_ann.failure("entries", "list", "--store", store_name, exit_code=4)
    memhold("grants", "add", store_name, app, "read", "WRITE_MEMORY_STORE")
    assert as_ann.json("entries", "create", PATH, "tea", "--store", store_name)["scope"] == "ann"
    assert "now holds READ_MEMORY_STORE." in memhold("grants", "remove", store_name, app, "write", "--yes").stderr
    assert memhold("grants", "list", store_name).stdout == f"{app}\tREAD_MEMORY_STORE\n"
    (token,) = memhold.json("tokens", "list", "--principal", app)
    memhold("tokens", "revoke", token["token_id"], "--yes")
    assert "refused the token" in as_ann.failure("entries", "list", "--store", store_name, exit_code=4)


def test_erasing_in_all_stores_goes_on_past_one_that_refuses(memhold, server, client):
    catalog = f"c{os.urandom(4).hex()}"
    stores = [client.create_store(f"{catalog}.x.{name}").full_name for name in "abc"]
    for store in stores:
        for scope in ("ann", "ann-lee"):
            client.create_entry(store, PATH, scope=scope)
    memhold("grants", "add", catalog, catalog, "read", "use_schema")
    for store in stores[::2]:
        memhold("grants", "add", store, catalog, "manage")
    operator = Command(MEMHOLD_URL=server.url, MEMHOLD_TOKEN=client.create_token(principal=catalog).token)
    outcomes = operator.json("erase", "--scope", "ann", "--all-stores", "--yes", exit_code=1)
    assert {outcome["store"]: outcome.get("existed") for outcome in outcomes} == dict(
        zip(stores, (True, None, True), strict=True)
    )
    assert [len(memhold.json("scopes", "--store", store)) for store in stores] == [1, 2, 1]
    assert memhold("erase", "--scope", "ann", "--store", stores[1], "--yes").stdout == f"{stores[1]}\terased\n"
    assert memhold("scopes", "--store", stores[1]).stdout == "ann-lee\n"


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yy\n"])
def test_nothing_is_destroyed_without_a_yes(memhold, client, store_name, ann, answer):
    for text in ("tea", "coffee"):
        client.create_entry(store_name, PATH, text, scope="ann", overwrite=True)
    chat = client.create_conversation(store_name, scope="ann")
    token = client.create_token(principal=store_name)
    client.update_grants("memory_store", store_name, "app", add=["MANAGE"])
    for command in (
        ("stores", "delete", store_name),
        ("stores", "update", store_name, "--history-days", "0"),
        ("entries", "delete", PATH, *ann),
        ("entries", "drop-history", PATH, *ann),
        ("conversations", "delete", chat.id),
        ("tokens", "revoke", token.token_id),
        ("tokens", "revoke", "--principal", store_name),
        ("grants", "remove", store_name, "app", "manage"),
        ("erase", *ann),
    ):
        assert "nothing was changed" in memhold(*command, input=answer, exit_code=1).stderr
    assert len(list(client.list_versions(store_name, PATH, scope="ann"))) == 2
    assert client.get_conversation(chat.id) == chat
    assert len([*client.list_tokens(principal=store_name), *client.list_grants("memory_store", store_name)]) == 2


def test_a_shell_variable_that_came_out_empty_is_refused(memhold, store_name):
    for command in (
        ("tokens", "create", "--scope", ""),
        ("tokens", "create", "--store", ""),
        ("tokens", "create", "--principal", ""),
        ("tokens", "revoke", "", "--yes"),
        ("tokens", "revoke", "--principal", "", "--yes"),
        ("stores", "list", "--schema", ""),
        ("conversations", "delete", "", "--yes"),
        ("erase", "--scope", "ann", "--store", "", "--yes"),
        ("erase", "--scope", "", "--store", store_name, "--yes"),
        ("erase", "--scope", "", "--all-stores", "--yes"),
        ("erase", "--scope", "ann", "--yes"),
    ):
        assert memhold(*command, exit_code=2).stdout == ""
