"""Input past a limit is refused while it is still being sent, so it cannot all be in the server's memory."""

import select
import socket
from contextlib import suppress

import pytest
from pydantic import ValidationError

from memhold.api.databricks.entry_models import UpdateEntry
from memhold.api.openai.models import CreateConversation
from tests.support.api import ENTRIES, Api, ok

# Several times what the sockets' buffers can hold.
ENDLESS_BYTES = 64 * 2**20
PIECE = b"a" * 2**16
CHUNK = b"10000\r\n" + PIECE + b"\r\n"
POST = "POST {url} HTTP/1.1\r\nHost: x\r\nX-API-Key: {token}\r\n"
CHUNKED = POST + "Transfer-Encoding: chunked\r\n\r\n"

ENDLESS = {
    "a URL": (ENTRIES, "GET {url}?path=", PIECE, 400),
    "a header": (ENTRIES, POST + "X-Memory-Scope: ", PIECE, 400),
    "headers": (ENTRIES, POST, b"A: b\r\n" * 10_000, 400),
    "a trailer": (ENTRIES, CHUNKED + "0\r\nA: ", PIECE, 400),
    "a declared body": (ENTRIES, POST + f"Content-Length: {ENDLESS_BYTES}\r\n\r\n", PIECE, 413),
    "a chunked body": (ENTRIES, CHUNKED, CHUNK, 413),
    "block memory's body": ("/api/memory", CHUNKED, CHUNK, 413),
    "MCP's body": ("/mcp", CHUNKED, CHUNK, 413),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_endless_input_is_refused_before_it_ends(server, name):
    url, start, piece, status = ENDLESS[name]
    sent = 0
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=60) as connection:
        connection.sendall(start.format(url=url, token=server.token).encode())
        with suppress(ConnectionError):
            while sent < ENDLESS_BYTES and not select.select([connection], [], [], 0.001)[0]:
                connection.sendall(piece)
                sent += len(piece)
        assert sent < ENDLESS_BYTES
        assert connection.recv(12) == f"HTTP/1.1 {status}".encode()
    ok(Api.at(server.url).get("/health"))


def test_limit_on_a_head_counts_each_request_of_a_connection_alone(server, store_name):
    api = Api.at(server.url).with_headers({"Cookie": "a" * 30_000})
    for number in range(5):
        path, contents = f"/memories/{number}", "a" * 200_000
        ok(api.post(ENTRIES.replace("main.default.notes", store_name), scope="ann", path=path, contents=contents))


MANY_KEYS = dict.fromkeys(map(str, range(10_000)), 1)


@pytest.mark.parametrize(
    ("model", "body"),
    [
        (UpdateEntry, {"path": "/memories/a", "description": "tea", **MANY_KEYS}),
        (UpdateEntry, {"path": "/memories/a", "replace_all": {"contents": "tea", **MANY_KEYS}}),
        (CreateConversation, {"metadata": MANY_KEYS}),
    ],
)
def test_body_with_many_bad_fields_is_refused_without_an_error_for_each(model, body):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(body)
    assert refusal.value.error_count() < 20
