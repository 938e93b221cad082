"""Search by meaning, with Bedrock's replies made up here and checked against botocore's model of the service."""

import io
import json
from dataclasses import replace

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse

from memhold.search.embedding import bedrock
from memhold.storage.backend import Backend
from tests.recall.support import NATIVE, append, recall, recalled, start, user
from tests.search.support import delete, found, manifest, markers, save, save_all
from tests.support.api import ok
from tests.support.processes import wait_until
from tests.support.rig import Rig

MEANINGS = [("eat", "vegetarian"), ("job", "nurse"), ("pet", "kitten")]


class FakeBedrock:
    """Answers in place of the network, so botocore still builds, signs and parses every call."""

    def __init__(self):
        self.requests = []
        self.down = False

    def __call__(self, request, **_):
        self.requests.append(request)
        body = json.loads(request.body)
        vector = [float(any(word in body["inputText"] for word in words)) for words in MEANINGS]
        vector += [0.1] + [0.0] * (body["dimensions"] - len(vector) - 1)
        reply = {"embedding": [value / 4 for value in vector], "inputTextTokenCount": 3}
        status, data = (403, b"{}") if self.down else (200, json.dumps(reply).encode())
        return AWSResponse(request.url, status, {}, HTTPResponse(io.BytesIO(data), preload_content=False))


@pytest.fixture
def service(monkeypatch):
    service, session = FakeBedrock(), boto3.Session()
    session.events.register("before-send.bedrock-runtime", service)
    monkeypatch.setattr(bedrock.boto3, "Session", lambda: session)
    return service


def hybrid(backend, model=""):
    settings = replace(backend.settings, embedder="bedrock", embedding_model=model)
    return Rig(Backend(backend.table, backend.index, settings, backend.clock))


@pytest.fixture
def rig(backend, service):
    with hybrid(backend) as rig:
        yield rig


NOTES = {"diet": "Is vegetarian", "work": "Is a nurse", "order": "Order 48213"}


def test_meaning_finds_an_entry_that_shares_no_word_with_the_query(rig, api):
    save_all(api, NOTES)
    assert found(api, "what does she eat?") == ["diet"]
    rig.drain()
    assert found(api, "what does she eat?") == ["diet"]
    assert found(api, "what does she eat?", path_prefix="/memories/w") == []
    assert found(api, "48213")[0] == "order"
    delete(api, "diet")
    assert found(api, "what does she eat?") == []


def test_messages_are_found_by_meaning_and_the_reply_says_when_they_are_not(rig, api, service):
    def reply(**fields):
        return ok(api.post(f"{NATIVE}/conversations:search", scope="ann", query="what does she eat?", **fields))

    append(api, start(api, "I am vegetarian", metadata={"a": "b"}), *(user(f"other {n}") for n in range(60)))
    assert reply() == {"results": [], "pending": 61}
    rig.drain()
    assert (
        [each["excerpt"] for each in reply()["results"]] == recalled(api, "what does she eat?") == ["I am vegetarian"]
    )
    assert "pending" not in reply()
    assert reply(mode="keyword") == {"results": []}
    service.down = True
    assert reply() == {"results": [], "degraded": True}
    assert recall(api, "vegetarian")["degraded"] is True


def test_a_search_just_before_the_markers_go_does_not_hide_the_new_vectors(rig, api):
    save_all(api, NOTES | {f"note{number}": "other" for number in range(60)})
    rows = rig.raw.table.query(markers(rig)[0].key.partition).rows
    rig.drain()
    rig.raw.table.write_many(put=rows)  # as between the indexer's commit and its last step
    assert found(api, "vegetarian")[0] == "diet"
    rig.raw.table.write_many(delete=[row.key for row in rows])
    assert found(api, "what does she eat?") == ["diet"]


def test_the_indexer_embeds_each_entry_once_and_the_write_path_never(rig, api, service):
    for name, contents in NOTES.items():
        calls = len(service.requests)
        save(api, name, contents)
        assert len(service.requests) == calls
        rig.drain()
    rig.settle()
    assert len(service.requests) == len(NOTES)


def test_the_call_is_the_one_that_bedrock_documents(rig, api, service):
    save(api, "diet", "Is vegetarian", description="Food")
    rig.drain()
    [request] = service.requests
    assert request.method == "POST"
    assert request.url.endswith("/model/amazon.titan-embed-text-v2%3A0/invoke")
    assert request.headers["Content-Type"] == b"application/json"
    assert json.loads(request.body) == {"inputText": "Food\nIs vegetarian", "dimensions": 512, "normalize": True}


def test_keywords_go_on_while_the_embedder_is_down_and_the_vectors_catch_up(rig, api, service, caplog):
    save(api, "pet", "Has a kitten")
    rig.drain()
    service.down = True
    save_all(api, NOTES)
    rig.settle()
    assert not markers(rig)
    assert found(api, "vegetarian") == ["diet"]
    assert found(api, "what does she eat?") == []
    assert "embedding failed" in caplog.text and "vegetarian" not in caplog.text

    service.down = False
    rig.settle()
    assert found(api, "what does she eat?") == ["diet"]
    assert not any(info.unembedded for info in manifest(rig).segments)


def test_vectors_of_another_model_are_never_used_and_are_made_again(rig, api, backend):
    save_all(api, NOTES)
    rig.drain()
    with hybrid(backend, "another-model") as changed:
        assert found(changed.api, "what does she eat?") == []
        save(changed.api, "pet", "Has a kitten")
        changed.settle()
        assert found(changed.api, "what does she eat?") == ["diet"]


def test_throttled_batch_keeps_its_vectors_and_is_not_paid_for_again(rig, api, service, monkeypatch):
    answered, answer = [], FakeBedrock.__call__

    def allowing_60_a_minute(self, request, **_):
        self.down = sum(at > rig.clock() - 60_000 for at in answered) >= 60
        answered.extend([] if self.down else [rig.clock()])
        return answer(self, request)

    monkeypatch.setattr(FakeBedrock, "__call__", allowing_60_a_minute)
    save_all(api, {f"note{number}": f"A kitten, number {number}" for number in range(100)})
    rig.drain()
    assert ok(api.get("/health"))["status"] == "degraded"
    for _ in range(12):
        rig.clock.skip(15)
        rig.drain()
    assert len(answered) == 100
    assert len(service.requests) < 140
    assert len(found(api, "pet", top_k=50)) == 50
    wait_until(lambda: ok(api.get("/health")) == {"status": "ok"}, 5)
