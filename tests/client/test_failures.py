"""Errors, and when the client tries again."""

import asyncio
import pickle

import httpx
import pytest

from memhold import errors
from memhold.client import AsyncMemoryClient, MemoryClient, ReplyLost, ServerUnreachable
from memhold.entries.edits import Insert
from tests.support.api import STORE_NAME
from tests.support.clients import Network, answer, client_on, lose_reply
from tests.support.processes import ADMIN_TOKEN, free_port

PATH = "/memories/a.md"
BUSY = answer(429, json={"error_code": "RESOURCE_EXHAUSTED", "message": "busy"})
DOWN = answer(503, json={"error_code": "TEMPORARILY_UNAVAILABLE", "message": "down"})


@pytest.fixture
def network(api):
    return Network(api)


@pytest.fixture
def ann(network):
    return network.client().bind(scope="ann")


def refuse_connection(request, deliver):
    raise httpx.ConnectError("refused")


def test_each_refusal_raises_its_own_class(api, ann):
    api.save(PATH)
    for kind, attempt in {
        errors.InvalidParameter: lambda: ann.create_entry(STORE_NAME, "a.md"),
        errors.BodyTooLarge: lambda: ann.create_entry(STORE_NAME, PATH, "x" * 3_000_000),
        errors.Unauthenticated: lambda: client_on(api, "wrong").get_store(STORE_NAME),
        errors.PermissionDenied: lambda: ann.get_entry(STORE_NAME, PATH, scope="bob"),
        errors.NotFound: lambda: ann.get_entry(STORE_NAME, "/memories/b.md"),
        errors.AlreadyExists: lambda: ann.create_entry(STORE_NAME, PATH),
        errors.Aborted: lambda: ann.delete_entry(STORE_NAME, PATH, expected_version=2),
    }.items():
        with pytest.raises(errors.MemholdError) as caught:
            attempt()
        assert type(caught.value) is kind


def test_an_error_keeps_the_servers_words_even_across_processes(ann):
    with pytest.raises(errors.InvalidParameter) as caught:
        ann.create_entry(STORE_NAME, "a.md")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (str(error), error.param) == ("path must start with /memories/", "path")


@pytest.mark.parametrize("fault", [BUSY, DOWN, answer(429, json={"message": "Too Many Requests"}), refuse_connection])
def test_any_call_is_sent_again_when_nothing_was_written(api, network, ann, fault):
    network.faults = [fault]
    ann.create_entry(STORE_NAME, PATH)
    assert (len(network.requests), api.paths()) == (2, [PATH])


def test_retries_end_and_wait_as_long_as_the_server_asks(network, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    network.faults = [answer(429, headers={"Retry-After": "2"})] * 5
    with pytest.raises(errors.ResourceExhausted):
        network.client(retries=2).get_store(STORE_NAME)
    assert len(network.requests) == 3
    assert [int(pause) for pause in pauses] == [2, 2]


@pytest.mark.parametrize("fault", [lose_reply, answer(503, json={"message": "Service Unavailable"}), answer(504)])
def test_a_write_without_a_key_is_not_repeated_when_its_outcome_is_unknown(network, ann, fault):
    network.faults = [fault]
    with pytest.raises(ReplyLost, match="may or may not"):
        ann.create_entry(STORE_NAME, PATH)
    assert len(network.requests) == 1


def test_reads_and_edits_survive_a_lost_reply_and_apply_once(api, network, ann):
    api.save(PATH, "tea")
    network.faults = [lose_reply, None] * 3
    ann.update_entry(STORE_NAME, PATH, Insert(insert_text="milk"))
    assert ann.get_entry(STORE_NAME, PATH).contents == "tea\nmilk"
    assert len(ann.search_entries(STORE_NAME, "milk")) == 1
    assert len(network.requests) == 6


def test_the_async_client_retries_by_the_same_rules(api, network):
    api.save(PATH, "tea")
    ann = network.async_client().bind(scope="ann")
    network.faults = [BUSY, lose_reply, None, lose_reply]
    assert asyncio.run(ann.update_entry(STORE_NAME, PATH, Insert(insert_text="milk"))).contents == "tea\nmilk"
    with pytest.raises(ReplyLost):
        asyncio.run(ann.delete_entry(STORE_NAME, PATH))


@pytest.mark.parametrize(
    "fault",
    [
        answer(404, text="<h1>No</h1>"),
        answer(404, json={"message": "Not Found"}),
        answer(200, text="<h1>Hello</h1>"),
        answer(307, headers={"Location": "/elsewhere"}),
    ],
)
def test_another_servers_answer_is_taken_neither_for_success_nor_for_absent_data(network, ann, fault):
    network.faults = [fault]
    with pytest.raises(errors.MemholdError, match="check the URL") as caught:
        ann.delete_entry(STORE_NAME, PATH)
    assert type(caught.value) is errors.MemholdError


def test_a_server_that_is_down_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    with MemoryClient(url, ADMIN_TOKEN, retries=0) as client, pytest.raises(ServerUnreachable, match=url):
        client.get_health()


@pytest.mark.parametrize("kind", [MemoryClient, AsyncMemoryClient])
@pytest.mark.parametrize(
    ("url", "token"),
    [
        *((url, "secret") for url in ("", None, "localhost:8787", "http://", "http://a:secret@b", "http://a:99999")),
        *(("http://localhost", token) for token in ("", None, "secret\nmore", "secreté")),
    ],
)
def test_a_bad_url_or_token_is_refused_without_being_repeated(kind, url, token):
    with pytest.raises(errors.InvalidParameter) as caught:
        kind(url, token)
    assert "secret" not in str(caught.value)


def test_a_pasted_url_and_token_work_and_no_proxy_sees_a_local_token(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    with MemoryClient(f" {server.url}/\n", f"{server.token}\r\n", retries=0) as client:
        assert client.get_principal() == "admin"
