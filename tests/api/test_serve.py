"""`memhold serve` as a user starts it."""

import os
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.api import ENTRIES, STORES, Api, ok, refused
from tests.support.processes import dynamodb_environment, run_server, wait_until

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
        subprocess.run(
            message[message.index("curl ") :].partition("\n\n")[0], shell=True, check=True, capture_output=True
        )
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


def with_open_files(limit):
    return "sh", "-c", f'ulimit {limit} && exec "$@"', "sh", sys.executable, "-m", "memhold"


def test_a_shell_with_few_open_files_does_not_limit_the_callers(tmp_path):
    with run_server(tmp_path, command=with_open_files("-S -n 128")) as server, ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
        api = Api.at(server.url)
        with api.http:
            api.create_store()
            api.save("/memories/a")


def test_running_out_of_open_files_is_logged_with_its_cause_and_passes(tmp_path):
    with run_server(tmp_path, command=with_open_files("-n 160")) as server:
        with ExitStack() as stack:
            for _ in range(160):
                stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
            wait_until(lambda: "limit on open files" in server.log.read_text())
        ok(httpx.get(f"{server.url}/health", timeout=60))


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
