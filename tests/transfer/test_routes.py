"""Who may call the import routes, and what they refuse."""

import pytest

from tests.support.api import STORE_NAME, ok, refused
from tests.transfer.support import conversation_lines, entry_line, message, record_lines

IMPORT = f"/api/memhold/v1/stores/{STORE_NAME}/import"
NOW = {"exported_at": "2026-01-01T00:00:00Z"}


def fields(line):
    return {name: value for name, value in line.items() if name != "type"}


CONVERSATION = NOW | {"conversation": fields(conversation_lines("conv_1")[0])}
RECORD = NOW | {"record": fields(record_lines()[0])}
PART = {"scope": "ann", "upload_id": "u", "number": 0, "data": "e30="}
BODIES = {
    "entries": {"entries": [fields(entry_line("a"))]},
    "conversation": CONVERSATION,
    "block-record": RECORD | {"messages": [{"role": "user", "content": "hi"}]},
    "part": PART,
}


@pytest.mark.parametrize("route", BODIES)
def test_an_import_needs_manage_and_write_and_keeps_to_its_binding(api, rig, route):
    url, body = f"{IMPORT}/{route}", BODIES[route]
    api.grant("writer", "WRITE_MEMORY_STORE", "READ_MEMORY_STORE")
    api.grant("manager", "MANAGE", "READ_MEMORY_STORE")
    api.grant("importer", "MANAGE", "WRITE_MEMORY_STORE")
    callers = [api.mint(principal="writer"), api.mint(principal="manager"), api.mint(memory_store=STORE_NAME)]
    rows = rig.all_rows()
    refused(api.using(None).post(url, **body), 401)
    for caller in (*callers, api.with_headers({"X-Memory-Scope": "bob"})):
        refused(caller.post(url, **body), 403)
    assert rig.all_rows() == rows
    ok(api.mint(principal="importer").post(url, **body))


def test_a_batch_that_leaves_its_binding_writes_nothing(api):
    entries = [fields(entry_line("a")), fields(entry_line("a", scope="bob"))]
    refused(api.with_headers({"X-Memory-Scope": "ann"}).post(f"{IMPORT}/entries", entries=entries), 403)
    assert api.paths() == []


def test_a_path_that_comes_twice_in_a_batch_is_applied_in_order(api):
    entries = [fields(entry_line("a", contents)) for contents in ("one", "two")]
    assert ok(api.post(f"{IMPORT}/entries", entries=entries)) == {"outcomes": ["created", "updated"]}


@pytest.mark.parametrize(
    ("route", "body", "status", "param"),
    [
        ("entries", {"entries": [], "overwite": True}, 400, "overwite"),
        ("conversation", CONVERSATION | {"cursor": "nonsense"}, 400, "cursor"),
        ("conversation", CONVERSATION | {"cursor": "gone:0:0", "last": True}, 409, "cursor"),
        ("conversation", CONVERSATION | {"items": [message("a"), message("a")]}, 400, "items[1].id"),
        ("conversation", CONVERSATION | {"upload": {"upload_id": "u", "parts": 1}}, 400, "upload"),
        ("block-record", RECORD, 400, "messages"),
        ("block-record", RECORD | {"cursor": "gone:0:0", "last": True}, 409, "cursor"),
        ("part", PART | {"data": "é"}, 400, "data"),
    ],
)
def test_bad_requests_are_refused(api, route, body, status, param):
    refused(api.post(f"{IMPORT}/{route}", **body), status, param)
