"""Real servers on loopback: ministack, and `memhold serve`."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
ADMIN_TOKEN = "test-admin-token-0123456789"

# Nothing that a test or a benchmark starts may reach AWS, or report to anyone.
OFFLINE_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "SAM_CLI_TELEMETRY": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60, pause=0.05):
    """Return the condition's first true value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(pause)
    return value


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, environment, log):
    with log.open("ab") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT, cwd=log.parent)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def run_ministack():
    """Yield its URL. It has an environment of its own, since it pins another botocore."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # It removes containers when it starts, so it must find no Docker.
            "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
            "TMPDIR": folder,
        }
        log = Path(folder) / "ministack.log"
        with running(
            [ROOT / ".tools/ministack/bin/ministack"], os.environ | OFFLINE_ENVIRONMENT | settings, log
        ) as process:
            wait_until(lambda: process.poll() is not None or _accepts(port))
            assert process.poll() is None, log.read_text()
            url = f"http://127.0.0.1:{port}"
            # Its first call loads its DynamoDB, which on a busy machine takes longer than a server waits.
            httpx.post(url, json={}, headers={"X-Amz-Target": "DynamoDB_20120810.ListTables"}, timeout=120)
            yield url


class Server:
    def __init__(self, url, process, data, log):
        self.url = url
        self.process = process
        self.data = data
        self.log = log
        self.token = ADMIN_TOKEN


@contextmanager
def run_server(folder, *options, environment=None, command=(sys.executable, "-m", "memhold")):
    """Run `memhold serve` with its data in `folder`/data. Running it again on the same folder is a restart."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / f"server-{time.monotonic_ns()}.log"
    settings = {"MEMHOLD_ADMIN_TOKEN": ADMIN_TOKEN, "MEMHOLD_HOME": str(folder / "home")} | (environment or {})
    arguments = [*command, "serve", "--port", "0", "--data", str(folder / "data"), *options]
    with running(arguments, os.environ | OFFLINE_ENVIRONMENT | settings, log) as process:
        wait_until(lambda: process.poll() is not None or "Create a store" in log.read_text(), 180)
        assert process.poll() is None, log.read_text()
        url = re.search(r"listening on (\S+)", log.read_text())[1]
        httpx.get(f"{url}/health", timeout=60, verify=False).raise_for_status()
        yield Server(url, process, folder / "data", log)


def dynamodb_environment(endpoint):
    """Return the settings for a new pair of tables."""
    name = f"memhold-{time.monotonic_ns()}-{os.getpid()}"
    return {"AWS_ENDPOINT_URL": endpoint, "MEMHOLD_TABLE": name, "MEMHOLD_INDEX_TABLE": f"{name}-index"}
