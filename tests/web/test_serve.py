"""`memhold serve` as a user starts it."""

import os
import socket
import ssl
import subprocess
import sys

import httpx
import pytest

from tests.support.api import ENTRIES, STORES, Api, ok, refused
from tests.support.processes import dynamodb_environment, run_server

NO_ADMIN_TOKEN = {"MEMHOLD_ADMIN_TOKEN": ""}


def failed_start(tmp_path, *options, **environment):
    command = [sys.executable, "-m", "memhold", "serve", "--data", tmp_path / "data", *options]
    environment = os.environ | {"MEMHOLD_HOME": str(tmp_path)} | environment
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    return result.stderr


def test_first_start_makes_a_private_token_and_prints_a_request_that_works(tmp_path):
    folder = tmp_path / "my notes"
    with run_server(folder, environment=NO_ADMIN_TOKEN) as server:
        token_file, message = server.data / "admin-token", server.log.read_text()
        token = token_file.read_text().strip()
        assert {file.stat().st_mode & 0o777 for file in server.data.iterdir()} == {0o600}
        assert str(token_file) in message
        assert token not in message
        subprocess.run(message[message.index("curl ") :], shell=True, check=True, capture_output=True)
        refused(Api.at(server.url).get(STORES), 401)
    with run_server(folder, environment=NO_ADMIN_TOKEN) as server:
        ok(Api.at(server.url, token).get(f"{STORES}/main.default.agent_memory"))


def test_https_is_served_with_a_certificate(tmp_path):
    pem = tmp_path / "server.pem"
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", pem, "-out", pem, *subject]
    subprocess.run(make, check=True, capture_output=True)
    with run_server(tmp_path, "--tls", pem) as server:
        assert server.url.startswith("https://")
        api = Api(httpx.Client(base_url=server.url, verify=ssl.create_default_context(cafile=pem)))
        api.create_store()
        ok(api.get(ENTRIES, scope="ann"))
        api.http.close()


def test_short_admin_token_is_refused(tmp_path):
    assert "16 or more" in failed_start(tmp_path, "--port", "0", MEMHOLD_ADMIN_TOKEN="short")


def test_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in failed_start(tmp_path, "--port", str(taken.getsockname()[1]))


def test_folder_with_a_damaged_file_is_one_line(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/memhold.db").write_text("not a database, though long enough to be read as one" * 9)
    assert "not a database" in failed_start(tmp_path, "--port", "0")


@pytest.mark.parametrize("options", [("--create-tables",), ("--tls", "missing.pem")])
def test_bad_option_is_one_line(tmp_path, options):
    assert options[0] in failed_start(tmp_path, "--port", "0", *options)


def test_missing_tables_say_how_to_make_them(tmp_path, ministack):
    assert "--create-tables" in failed_start(tmp_path, "--port", "0", "--dynamodb", **dynamodb_environment(ministack))
