"""The HTTP around the messages."""

import logging

import pytest

from memhold.storage.table.sqlite import SqliteTable
from memhold.wire.fields import MAX_BODY_BYTES
from tests.mcp.support import READING_TOOLS, TOOLS
from tests.support.api import STORE_NAME, TOKENS, ok, refused
from tests.support.mcp import VERSIONS, call, failure, message, send


@pytest.fixture
def ann(api):
    return api.mint(memory_store=STORE_NAME, scope="ann")


@pytest.mark.parametrize("version", VERSIONS[:-1])
def test_handshake_agrees_on_the_clients_version_and_opens_no_session(ann, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    response = send(ann, "initialize", hello, version=version)
    assert ok(response)["result"]["protocolVersion"] == version
    assert "mcp-session-id" not in response.headers
    headers, _ = message("notifications/initialized", version=version)
    assert ann.with_headers(headers).post("/mcp", jsonrpc="2.0", method="notifications/initialized").status_code == 202


@pytest.mark.parametrize("version", VERSIONS)
def test_tools_work_in_every_version_without_a_handshake(api, ann, version):
    assert [tool["name"] for tool in ok(send(ann, "tools/list", version=version))["result"]["tools"]] == TOOLS
    params = {"name": "save_memory", "arguments": {"path": "/memories/a", "contents": version}}
    response = send(ann, "tools/call", params, version=version)
    assert (response.headers["content-type"], response.headers["cache-control"]) == ("application/json", "no-store")
    assert api.read("/memories/a")["contents"] == version


def test_every_request_needs_a_live_token(api):
    minted = ok(api.post(TOKENS))
    ok(send(api.using(minted["token"]), "tools/list"))
    ok(api.delete(f"{TOKENS}/{minted['token_id']}"))
    for stranger in map(api.using, (None, "wrong", minted["token"])):
        responses = [stranger.request(method, "/mcp", content="{") for method in ("GET", "POST", "DELETE")]
        for method in ("initialize", "server/discover", "ping", "tools/list", "notifications/initialized"):
            responses += [send(stranger, method, version=version) for version in VERSIONS]
        assert {refused(response, 401)["error_code"] for response in responses} == {"UNAUTHENTICATED"}


def test_api_key_header_works(api):
    token = ok(api.post(TOKENS, memory_store=STORE_NAME, scope="ann"))["token"]
    assert call(api.using(None).with_headers({"X-API-Key": token}), "list_memories") == {"memories": []}


@pytest.mark.parametrize("header", [{"X-Memory-Scope": "bob"}, {"X-Memory-Store": "main.default.other"}])
def test_header_cannot_move_a_bound_token(ann, header):
    refused(send(ann.with_headers(header), "tools/list"), 403)


@pytest.mark.parametrize("version", VERSIONS[-2:])
def test_no_stream_is_ever_left_open(ann, version):
    headers, _ = message("", version=version)
    assert [ann.with_headers(headers).request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]
    assert "error" in send(ann, "subscriptions/listen", {"notifications": {}}, version=version).json()


def test_body_past_the_limit_is_refused(ann):
    refused(send(ann, "tools/list", {"cursor": "x" * MAX_BODY_BYTES}), 413)


@pytest.mark.parametrize("version", VERSIONS[-2:])
@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000, b'{"id": 1, "method": "\\ud800"}'], ids=range(4))
def test_broken_json_is_a_parse_error(ann, version, body):
    response = ann.with_headers(message("", version=version)[0]).request("POST", "/mcp", content=body)
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32700)


def test_logs_hold_no_memory_text_at_any_level(ann, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    call(ann, "save_memory", path="/memories/walrus", contents="walrus")
    failure(ann, "save_memory", path="walrus", contents=["walrus"])
    for version in VERSIONS[-2:]:
        raw = ann.with_headers(message("tools/call", version=version)[0])
        raw.post("/mcp", contents="walrus")
        raw.post("/mcp", jsonrpc="2.0", method="walrus")
        send(ann, "tools/call", {"name": "save_memory", "arguments": "walrus"}, version=version)

    def fail(table, writes):
        raise RuntimeError(repr(writes))

    monkeypatch.setattr(SqliteTable, "transact", fail)
    text = failure(ann, "save_memory", path="/memories/b", contents="walrus")
    assert "may or may not have been applied" in text and "walrus" not in text
    assert "RuntimeError" in caplog.text and "walrus" not in caplog.text


@pytest.mark.parametrize(
    ("origin", "host", "status"),
    [
        ("https://evil.example", "memory.example", 403),
        ("http://evil.example:8787", "evil.example:8787", 403),
        ("http://localhost.evil.example", "127.0.0.1:8787", 403),
        ("null", "memory.example", 403),
        ("https://memory.example", "memory.example", 200),
        ("http://localhost:6274", "127.0.0.1:8787", 200),
    ],
)
def test_page_of_another_origin_is_refused(api, origin, host, status):
    assert send(api.with_headers({"Origin": origin, "Host": host}), "tools/list").status_code == status


def test_read_only_token_is_offered_no_tool_that_writes(api):
    tools = send(api.mint(read_only=True), "tools/list").json()["result"]["tools"]
    assert [tool["name"] for tool in tools] == READING_TOOLS
