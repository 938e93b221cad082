"""Which server a command talks to, and with which token."""

import pytest

from memhold.cli import connection
from memhold.cli.home import LocalServer, remember_server
from tests.support.commands import Command
from tests.support.processes import free_port


@pytest.fixture(autouse=True)
def closed_url(tmp_path, monkeypatch):
    """A URL where nothing listens. It is also the default here, so that no test reaches a developer's own server."""
    url = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("MEMHOLD_HOME", str(tmp_path))
    monkeypatch.setattr(connection, "DEFAULT_URL", url)
    return url


@pytest.fixture
def saved(server, tmp_path):
    (tmp_path / "admin-token").write_text(f"{server.token}\n")
    remember_server(LocalServer(server.url, tmp_path / "admin-token"))


def test_with_no_settings_the_last_local_server_is_used(saved, server, store_name):
    for environment in ({}, {"MEMHOLD_URL": f"{server.url}/"}):
        assert store_name in Command(**environment)("stores", "list").stdout


def test_an_admin_token_is_never_sent_to_another_url(saved, server):
    # The same server under another name would accept either token.
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    for environment in ({}, {"MEMHOLD_ADMIN_TOKEN": server.token}):
        line = Command(MEMHOLD_URL=elsewhere, **environment).failure("stores", "list", exit_code=4)
        assert "set MEMHOLD_TOKEN" in line


def test_the_admin_token_of_the_environment_goes_to_the_default_url(server, store_name, monkeypatch):
    monkeypatch.setattr(connection, "DEFAULT_URL", server.url)
    assert store_name in Command(MEMHOLD_ADMIN_TOKEN=server.token)("stores", "list").stdout


@pytest.mark.parametrize("name", ["MEMHOLD_URL", "MEMHOLD_TOKEN"])
def test_an_empty_setting_does_not_fall_back_to_the_local_admin(saved, name):
    assert f"{name} is set but empty" in Command(**{name: ""}).failure("stores", "list", exit_code=2)


def test_a_wrong_token_is_one_line_that_does_not_hold_it(saved, server):
    line = Command(MEMHOLD_TOKEN="wrong-secret").failure("stores", "list", "--json", exit_code=4)
    assert f"{server.url} refused the token in MEMHOLD_TOKEN" in line
    assert "wrong-secret" not in line


def test_a_server_that_is_down_is_one_line(closed_url):
    line = Command(MEMHOLD_URL=closed_url, MEMHOLD_TOKEN="t").failure("stores", "list", exit_code=3)
    assert f"cannot reach {closed_url}" in line


def test_a_first_command_says_how_to_begin():
    assert "start `memhold serve`" in Command().failure("stores", "list", exit_code=4)


def test_a_url_without_its_scheme_is_explained():
    line = Command(MEMHOLD_URL="localhost:8787", MEMHOLD_TOKEN="t").failure("stores", "list", exit_code=2)
    assert line.startswith("memhold: MEMHOLD_URL must look like")
