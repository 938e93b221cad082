import json
import socket

import pytest

from tests.support.api import ENTRIES, STORE, STORES, ok, refused

PATH = "/memories/a"


def create(api, body, url=f"{ENTRIES}?scope=ann"):
    return api.request("POST", url, content=body)


def nested(depth):
    return f'{{"path": "{PATH}", "extra": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode()


def test_health_and_discovery_need_no_token(rig):
    assert ok(rig.api.using(None).get("/health")) == {"status": "ok"}
    assert ok(rig.api.using(None).get("/.well-known/databricks-config")) == {}


def test_unknown_route_and_method_get_the_flat_error(api):
    assert "not found" in refused(api.get("/api/2.0/agents"), 404)["message"]
    response = api.request("PUT", STORE)
    refused(response, 405)
    assert set(response.headers["allow"].split(", ")) == {"GET", "PATCH", "DELETE"}
    refused(api.delete(f"{STORE}/"), 404)
    refused(api.get(f"{STORES}/two.parts"), param="full_name")


@pytest.mark.parametrize(
    ("body", "param"),
    [
        (b'{"path": ', "body"),
        (b"[]", "body"),
        (b"null", "body"),
        (b"path=/memories/a", "body"),
        (b'{"path": "/memories/\xff"}', "body"),
        (b'{"path": "/memories/\xed\xa0\x80"}', "body"),
        (b'{"path": "/memories/a", "contents": "\\ud800"}', "contents"),
        (b'{"path": "/memories/a", "more": [{"\\uDFFF": 1}]}', "more[0].<key>"),
        (b'{"path": "/memories/a", "more": NaN}', "body"),
        (b'{"path": "/memories/a", "more": 1e999}', "body"),
        (b'{"path": "/memories/a", "more": ' + b"9" * 5000 + b"}", "body"),
        (nested(65), "extra"),
        (b"[" * 1_000_000, "body"),
        (b"", "path"),
    ],
    ids=range(14),
)
def test_bad_body_is_a_400(api, body, param):
    refused(create(api, body), param=param)
    assert api.paths() == []


@pytest.mark.parametrize(
    "body",
    [
        nested(64),
        b'\xef\xbb\xbf{"path": "/memories/a"}\r\n',
        b'{"path": "/memories/a", "contents": "\\ud83d\\ude00 \\\\ud800"}',
    ],
    ids=range(3),
)
def test_unusual_but_valid_body_is_taken_without_a_content_type(api, body):
    ok(create(api, body))


def test_query_that_is_not_utf8_is_refused(api):
    api.save(PATH, scope="\ufffd")
    refused(api.get(f"{ENTRIES}?scope=%ff"), param="scope")


def test_body_limit_is_exact(api):
    body = json.dumps({"path": PATH}).encode()
    error = refused(create(api, body.ljust(2_800_001)), 413, "body")
    assert error["error_code"] == "INVALID_PARAMETER_VALUE"
    refused(create(api, iter([body, b" " * 2_800_000])), 413)
    ok(create(api, body.ljust(2_800_000)))


def test_body_declared_too_large_is_refused_before_it_is_sent(server):
    host, port = server.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        head = f"POST {ENTRIES} HTTP/1.1\r\nHost: x\r\nX-API-Key: {server.token}\r\nContent-Length: 9000000000\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("phrase", ["Unexpected error", "ClusterNotReadyException"])
def test_error_never_repeats_a_phrase_that_databricks_sdk_retries_on(api, phrase):
    api.save(PATH)
    responses = [
        api.get(f"{STORES}/{phrase}"),
        api.get(f"{ENTRIES}:get", scope=phrase, path=f"/memories/{phrase}"),
        api.get(ENTRIES, scope="ann", view=phrase),
        api.get(ENTRIES, scope="ann", page_token=phrase),
        api.patch(ENTRIES, scope="ann", path=PATH, **{phrase: 1}),
        api.patch(ENTRIES, scope="ann", path=PATH, str_replace={"old_str": phrase, "new_str": ""}),
        api.get(f"/{phrase}"),
    ]
    assert [response.status_code for response in responses] == [400, 404, 400, 400, 400, 400, 404]
    assert not any(phrase in response.text for response in responses)
