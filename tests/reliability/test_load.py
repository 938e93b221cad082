"""Sixty-four clients with mixed work: for a minute, which is long enough for the caches to fill."""

import re
import sys
import time
from pathlib import Path

import pytest

from tests.reliability.depth import depth
from tests.reliability.traffic import new_clients, statuses, working
from tests.support.processes import run_server

SECONDS = depth(quick=60, long=600)
SAMPLES = 6


def resident_megabytes(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the server's memory from /proc")
def test_many_clients_get_no_server_error_and_memory_levels_off(tmp_path):
    with run_server(tmp_path) as server:
        clients, megabytes = new_clients([server.url], 64), []
        with working(clients):
            for _ in range(SAMPLES):
                time.sleep(SECONDS / SAMPLES)
                megabytes.append(resident_megabytes(server.process))
        print(f"{SECONDS} s; replies: {dict(statuses(clients))}; resident MB: {megabytes}")
        # On a slow machine some edits of the one shared entry run out of patience. `check` shows that none applied.
        assert set(statuses(clients)) - {429} == {200}
        assert statuses(clients)[429] < statuses(clients)[200] / 25
        for client in clients:
            client.check()
    assert "ERROR" not in server.log.read_text()
    assert megabytes[-1] <= 1.1 * megabytes[-3]
