import pytest

from memhold.runtime.backends import open_embedded
from memhold.settings import Settings
from tests.support.commands import Command
from tests.support.processes import ADMIN_TOKEN
from tests.support.rig import Clock, Rig
from tests.transfer.support import Side


@pytest.fixture
def source(tmp_path):
    """Always SQLite, with the store made."""
    backend = open_embedded(tmp_path / "source", Settings(admin_token=ADMIN_TOKEN), Clock())
    with Rig(backend) as rig:
        rig.api.create_store()
        yield Side(rig, tmp_path / "source")
    backend.table.close()
    backend.index.close()


@pytest.fixture
def target(rig, tmp_path):
    """On the test's engine, with no store."""
    return Side(rig, tmp_path)


@pytest.fixture
def memhold(server):
    return Command(MEMHOLD_URL=server.url, MEMHOLD_TOKEN=server.token)
