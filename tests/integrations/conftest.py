"""Sessions whose client calls the API in process."""

import pytest

from memhold.integrations.openai_agents import MemholdSession
from tests.support.api import STORE_NAME
from tests.support.clients import Network


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def network(api):
    return Network(api)


@pytest.fixture
def open_session(network):
    def open_session(session_id="chat-7", scope="ann", **options):
        return MemholdSession(session_id, network.async_client(), store=STORE_NAME, scope=scope, **options)

    return open_session
