import pytest

from memhold.client import MemoryClient
from tests.support.commands import Command


@pytest.fixture
def memhold(server):
    return Command(MEMHOLD_URL=server.url, MEMHOLD_TOKEN=server.token)


@pytest.fixture
def client(server):
    with MemoryClient(server.url, server.token) as client:
        yield client


@pytest.fixture
def ann(store_name):
    """The options that name one user of a new store."""
    return "--store", store_name, "--scope", "ann"
