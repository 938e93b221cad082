"""ogx, serving conversations alone from its default SQLite store: no tokens, no TLS and no access log."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.connection import Connection
from benchmarks.peers import environments
from tests.support.processes import free_port, running, wait_until

ENVIRONMENT = "peer-ogx"


@contextmanager
def run_ogx() -> Iterator[Connection]:
    program, port = environments.install(ENVIRONMENT) / "ogx", free_port()
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "config.yaml"), Path(folder, "log")
        server = {"host": "127.0.0.1", "port": port, "insecure": True}
        # JSON is YAML.
        config.write_text(
            json.dumps(
                {"version": 2, "distro_name": "bench", "apis": ["conversations"], "providers": {}, "server": server}
            )
        )
        variables = environments.variables(OGX_CONFIG_DIR=folder, SQLITE_STORE_DIR=folder, OGX_LOGGING="all=warning")
        with running([program, "run", config], variables, log) as process:
            connection = Connection(f"http://127.0.0.1:{port}")
            wait_until(lambda: process.poll() is not None or _opens(connection), 180)
            assert process.poll() is None, log.read_text()
            yield connection


def _opens(connection: Connection) -> bool:
    try:
        connection.reopen()
    except ConnectionRefusedError:
        return False
    return True
