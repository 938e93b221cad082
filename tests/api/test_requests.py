import json
import socket

import pytest

from tests.support.api import ENTRIES, STORE, STORES, TOKENS, UC, ok, refused
from tests.support.seeding import bound

PATH = "/memories/a"


def create(api, body, url=f"{ENTRIES}?scope=ann"):
    return api.request("POST", url, content=body)


def nested(depth):
    return f'{{"path": "{PATH}", "creation_reason": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode()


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
        (nested(65), "creation_reason"),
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


@pytest.mark.parametrize("unset", [None, ""])
def test_an_option_that_is_null_or_empty_has_its_default(api, unset):
    ann = bound(api, "ann")
    ok(ann.post(ENTRIES, path=PATH, contents="tea", overwrite=unset))
    refused(ann.post(ENTRIES, path=PATH, overwrite=unset), 409)
    ok(ann.post("/api/memory", conversationId="7", role="user", content="tea"))
    chat = ok(ann.post("/v1/conversations", items=[{"role": "user", "content": text} for text in "ab"]))["id"]
    grants = f"{UC}/permissions/schema/main.default"
    granting = {"changes": [{"principal": "app", "add": ["USE_SCHEMA"]}]}
    for caller, method, url, required, options in [
        (ann, "GET", ENTRIES, {}, ["view", "page_size", "page_token", "path_prefix"]),
        (ann, "GET", f"{ENTRIES}:history", {"path": PATH}, ["page_size"]),
        (ann, "POST", f"{ENTRIES}:search", {"query": "tea"}, ["top_k", "path_prefix"]),
        (ann, "GET", "/v1/conversations", {}, ["order", "limit", "after"]),
        (ann, "GET", f"/v1/conversations/{chat}/items", {}, ["order", "limit", "after"]),
        (ann, "GET", "/api/memory", {}, ["timestamps", "pageToken"]),
        (api, "GET", f"{STORE}/scopes", {}, ["prefix", "page_size"]),
        (api, "GET", STORES, {"catalog_name": "main", "schema_name": "default"}, ["max_results"]),
        (api, "GET", TOKENS, {}, ["page_size"]),
        (api, "PATCH", grants, granting, ["omit_permissions_in_response"]),
        (api, "GET", grants, {}, ["max_results"]),
    ]:
        plain = ok(caller.request(method, url, json=required))
        assert ok(caller.request(method, url, json=required | dict.fromkeys(options, unset))) == plain


def test_an_empty_precondition_is_not_left_out(api):
    api.save(PATH)
    refused(api.delete(ENTRIES, scope="ann", path=PATH, expected_version=""), param="expected_version")


def test_only_a_known_parameter_may_not_be_given_twice(api):
    assert ok(api.get(f"{STORE}?fields=name&fields=owner")) == ok(api.get(STORE))
    assert ok(api.get(f"{ENTRIES}?scope=ann&fields=path&fields=scope")) == {"entries": []}
    refused(api.get(f"{ENTRIES}?scope=ann&scope=bob"), param="scope")
    refused(api.delete(f"{STORE}?force=1&force=2"), param="force")
    assert "given twice" in api.get("/api/memory?conversationId=7&conversationId=17").json()["error"]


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
