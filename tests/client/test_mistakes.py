"""A likely mistake in a call gets an error that names it."""

import pytest

from memhold.client import MemoryClient
from memhold.errors import InvalidParameter, MemholdError, NotFound
from tests.support.api import STORE_NAME as STORE
from tests.support.clients import client_on


@pytest.mark.parametrize(
    ("param", "attempt"),
    [
        ("edit", lambda client: client.update_entry(STORE, "/memories/a", "new text", scope="ann")),
        ("edit", lambda client: client.update_entry(STORE, "/memories/a", {"contents": "new"}, scope="ann")),
        ("scope", lambda client: client.bind(scope=42)),
        ("store", lambda client: client.bind(store=client.get_store(STORE))),
        ("idempotency_key", lambda client: client.create_items("conv_1", [], idempotency_key=7)),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(api, param, attempt):
    with pytest.raises(InvalidParameter) as raised:
        attempt(client_on(api))
    assert raised.value.param == param


def test_the_url_for_openais_clients_does_not_make_an_entry_look_absent(server, store_name):
    with MemoryClient(f"{server.url}/v1", server.token) as client, pytest.raises(MemholdError, match="URL") as raised:
        client.get_entry(store_name, "/memories/a", scope="ann")
    assert not isinstance(raised.value, NotFound)
