"""An id that came out empty, or that holds a separator, never makes a call reach more than was meant."""

import pytest

from memhold.errors import InvalidParameter, NotFound, PermissionDenied
from tests.support.api import STORE_NAME as STORE
from tests.support.clients import Network, client_on

NARROWED_CALLS = [
    lambda client, value: client.create_token(scope=value),
    lambda client, value: client.create_token(store=value),
    lambda client, value: client.create_token(principal=value),
    lambda client, value: client.list_tokens(principal=value).__next__(),
    lambda client, value: client.revoke_tokens(value),
    lambda client, value: client.list_stores(value).__next__(),
    lambda client, value: client.list_grants("memory_store", STORE, principal=value).__next__(),
    lambda client, value: client.bind(scope=value),
    lambda client, value: client.bind(store=value),
    lambda client, value: client.bind(scope="ann").erase_scope(STORE, value),
    lambda client, value: client.list_entries(STORE, scope=value).__next__(),
    lambda client, value: client.create_conversation(STORE, scope="ann", external_id=value),
    lambda client, value: client.add_block_memory("7", "user", "hi", workflow_id=value),
    lambda client, value: client.get_block_memories(conversation_id=value).__next__(),
    lambda client, value: client.delete_block_memories(conversation_id=value, block_id="default"),
]


def test_none_and_the_empty_string_are_refused_where_they_would_lift_a_limit(api):
    for attempt in NARROWED_CALLS:
        for value in (None, ""):
            with pytest.raises(InvalidParameter):
                attempt(client_on(api), value)


def test_an_id_cannot_turn_a_call_into_another(api):
    network = Network(api)
    for value in (None, "", ".", "..", "x/..", "x/items/y", "x%2Fitems%2Fy"):
        for attempt in (
            lambda client, value: client.delete_item("conv_1", value),
            lambda client, value: client.delete_conversation(value),
            lambda client, value: client.revoke_token(value),
            lambda client, value: client.delete_store(value),
        ):
            with pytest.raises(InvalidParameter):
                attempt(network.client(), value)
    assert network.requests == []


@pytest.mark.parametrize("ending", ["?", "#", "?x=1", " ", "\n"])
def test_an_id_is_escaped_in_the_path(api, ending):
    client = client_on(api)
    chat = client.create_conversation(STORE, scope="ann")
    with pytest.raises(NotFound):
        client.delete_conversation(chat.id + ending)
    assert client.get_conversation(chat.id) == chat


def test_a_bound_client_cannot_be_bound_elsewhere_and_leaves_its_parent_unbound(api):
    client = client_on(api)
    with pytest.raises(PermissionDenied):
        client.bind(scope="ann").bind(store=STORE).bind(scope="bob")
    assert client.create_entry(STORE, "/memories/a", scope="bob").scope == "bob"
