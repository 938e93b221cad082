"""Fixtures. A test runs on SQLite, unless it is marked with `on_engines`."""

import os
from contextlib import ExitStack

import pytest
from moto import mock_aws

from memhold.runtime.backends import open_dynamodb, open_embedded
from memhold.settings import Settings
from tests.support.api import Api
from tests.support.meter import metered
from tests.support.processes import ADMIN_TOKEN, OFFLINE_ENVIRONMENT, dynamodb_environment, run_ministack, run_server
from tests.support.rig import Clock, Rig

for name in [
    name for name in os.environ if name.startswith(("MEMHOLD_", "AWS_", "DATABRICKS_", "OPENAI_", "ANTHROPIC_"))
]:
    if name != "MEMHOLD_LONG_TESTS":
        del os.environ[name]
os.environ.update(OFFLINE_ENVIRONMENT)


def pytest_configure(config):
    config.addinivalue_line("markers", "on_engines(*names): run on each of sqlite, moto and ministack that is named")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("on_engines"):
        metafunc.parametrize("engine", marker.args)


@pytest.fixture
def engine():
    return "sqlite"


@pytest.fixture(scope="session")
def ministack():
    with run_ministack() as url:
        yield url


@pytest.fixture
def backend(engine, request, tmp_path, monkeypatch):
    """Empty tables. Leases are short, so that a delete does not keep the test waiting."""
    if engine == "sqlite":
        backend = open_embedded(tmp_path / "data", Settings(admin_token=ADMIN_TOKEN), Clock())
        yield backend
        backend.table.close()
        backend.index.close()
        return
    with ExitStack() as stack:
        if engine == "moto":
            stack.enter_context(mock_aws())
        else:
            for name, value in dynamodb_environment(request.getfixturevalue("ministack")).items():
                monkeypatch.setenv(name, value)
        names = Settings.from_environment()
        settings = Settings(names.table, names.index_table, ADMIN_TOKEN, lease_seconds=0.05)
        yield open_dynamodb(settings, Clock(), create_tables=True)


@pytest.fixture
def rig(backend):
    with Rig(backend) as rig:
        yield rig


@pytest.fixture
def api(rig):
    """The admin's `Api`, in process, with the store `STORE_NAME` made. Nothing is indexed until `rig.drain()`."""
    rig.api.create_store()
    return rig.api


@pytest.fixture
def metered_rig(backend):
    """A `Rig` with a `usage`, whose leases last until `forget_callers(backend)`. A delete would wait them out."""
    counted, usage = metered(backend, Settings(admin_token=ADMIN_TOKEN, lease_seconds=600))
    with Rig(counted, backend) as rig:
        rig.usage = usage
        rig.api.create_store()
        yield rig


@pytest.fixture(scope="session")
def _embedded_server(tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("embedded")) as server:
        yield server


@pytest.fixture(scope="session")
def _dynamodb_server(tmp_path_factory, ministack):
    folder, environment = tmp_path_factory.mktemp("dynamodb"), dynamodb_environment(ministack)
    with run_server(folder, "--dynamodb", "--create-tables", environment=environment) as server:
        yield server


@pytest.fixture
def server(engine, request):
    """A real `memhold serve`, on sqlite or ministack. Tests share it, so each works in its own `store_name`."""
    return request.getfixturevalue({"sqlite": "_embedded_server", "ministack": "_dynamodb_server"}[engine])


@pytest.fixture
def store_name(server):
    """The full name of a new store on `server`."""
    api = Api.at(server.url)
    with api.http:
        return api.create_store(f"main.default.s{os.urandom(6).hex()}")["full_name"]
