"""The stock `openai` package against a real server, checking every reply against its own types."""

import base64
import re
from typing import get_args

import openai
import pytest
from openai.types.conversations import ConversationItem

from tests.conversations.item_samples import SAMPLES
from tests.support.histories import said

ITEM_TYPES = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(get_args(ConversationItem)[0])
}


@pytest.fixture
def connect(server, store_name):
    def connect(prefix="/v1", strict=True):
        return openai.OpenAI(
            base_url=server.url + prefix,
            api_key=server.token,
            default_headers={"X-Memory-Store": store_name, "X-Memory-Scope": "ann"},
            max_retries=0,
            _strict_response_validation=strict,
        )

    return connect


@pytest.fixture
def conversations(connect):
    with connect() as client:
        yield client.conversations


def texts(items):
    return [item.content[0].text for item in items]


@pytest.mark.on_engines("sqlite", "ministack")
@pytest.mark.parametrize("prefix", ["/api/2.1/unity-catalog", "/v1", "/ai-gateway/mlflow/v1", "/serving-endpoints"])
def test_every_call_works_under_every_prefix(connect, prefix):
    conversations = connect(prefix).conversations
    created = conversations.create(items=said("one"), metadata={"topic": "demo"})
    assert re.fullmatch("conv_[0-9a-f]{48}", created.id)
    assert conversations.retrieve(created.id) == created
    updated = conversations.update(created.id, metadata={"done": "yes"})
    assert (updated.metadata, updated.created_at) == ({"done": "yes"}, created.created_at)

    include = ["message.output_text.logprobs", "reasoning.encrypted_content"]
    added = conversations.items.create(created.id, items=said("two", "three"), include=include)
    assert texts(added.data) == ["two", "three"]
    assert (added.first_id, added.last_id, added.has_more) == (added.data[0].id, added.data[1].id, False)
    assert conversations.items.retrieve(added.first_id, conversation_id=created.id, include=include) == added.data[0]
    assert conversations.items.delete(added.first_id, conversation_id=created.id) == updated
    assert texts(conversations.items.list(created.id, include=include)) == ["three", "one"]

    deleted = conversations.delete(created.id)
    assert deleted.to_dict() == {"id": created.id, "object": "conversation.deleted", "deleted": True}
    with pytest.raises(openai.NotFoundError, match="not found"):
        conversations.items.list(created.id)


def test_auto_paging_goes_both_ways(conversations):
    chat, sent = conversations.create().id, [str(number) for number in range(45)]
    assert list(conversations.items.list(chat)) == []
    conversations.items.create(chat, items=said(*sent[:22]))
    conversations.items.create(chat, items=said(*sent[22:]))
    assert texts(conversations.items.list(chat)) == sent[::-1]
    assert texts(conversations.items.list(chat, order="asc", limit=7)) == sent


def test_the_samples_cover_every_type_that_the_sdk_defines():
    assert set(SAMPLES) == set(ITEM_TYPES)


def test_every_type_round_trips_and_gains_only_what_its_definition_requires(conversations):
    chat = conversations.create().id
    sent = [{"type": kind, **fields} for kind, fields in SAMPLES.items()]
    added = conversations.items.create(chat, items=sent).data
    listed = list(conversations.items.list(chat, order="asc"))
    assert listed == added
    for item, sample in zip(listed, sent, strict=True):
        status = ITEM_TYPES[item.type].model_fields.get("status")
        expected = sample | {"id": item.id} | ({"status": "completed"} if status and status.is_required() else {})
        assert item.to_dict() == expected
        assert conversations.items.retrieve(item.id, conversation_id=chat) == item


def test_a_type_and_a_field_from_the_future_round_trip(connect):
    # The SDK's strict mode refuses any type that it does not know, whoever sends it.
    conversations = connect(strict=False).conversations
    sent = [
        {"type": "hologram_call", "id": "holo_1", "depth": [1.5, None, {"big": 2**70}]},
        {"type": "reasoning", "id": "rs_1", "summary": [], "mood": "calm"},
    ]
    chat = conversations.create(items=sent).id
    assert [item.to_dict(warnings=False) for item in conversations.items.list(chat, order="asc")] == sent


def test_the_references_store_and_scope_go_in_extra_body(server, store_name, conversations):
    body = {"memory_store": {"name": store_name}, "scope": {"kind": "user", "value": "ann"}}
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.token) as unbound:
        created = unbound.conversations.create(extra_body=body)
    assert conversations.retrieve(created.id).metadata == {}


def test_an_error_reaches_the_sdk_with_its_field_and_code(conversations):
    item = {"id": "msg_1", "role": "user", "content": "hello"}
    chat = conversations.create(items=[item]).id
    with pytest.raises(openai.BadRequestError) as caught:
        conversations.items.create(chat, items=[item])
    assert (caught.value.param, caught.value.code) == ("items[0].id", "item_already_in_conversation")


@pytest.mark.on_engines("sqlite", "ministack")
def test_a_two_megabyte_image_round_trips(conversations):
    url = "data:image/png;base64," + base64.b64encode(bytes(range(256)) * 8000).decode()
    image = {"role": "user", "content": [{"type": "input_image", "detail": "auto", "image_url": url}]}
    chat = conversations.create(items=[image]).id
    [item] = conversations.items.list(chat)
    assert item.content[0].image_url == url
