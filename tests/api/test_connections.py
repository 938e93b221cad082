"""What `memhold serve` does with connections that are slow, silent, or open when it stops."""

import re
import select
import signal
import socket
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.support.api import ENTRIES, STORE, Api, ok, refused
from tests.support.processes import ADMIN_TOKEN, run_server, wait_until

IMPATIENT = """
from memhold.cli.main import main
from memhold.runtime import bounded_http

bounded_http.SILENCE_SECONDS = 0.5
main()
"""


def post(token, length):
    return f"POST {ENTRIES} HTTP/1.1\r\nHost: x\r\nX-API-Key: {token}\r\nContent-Length: {length}\r\n\r\n".encode()


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=20)


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


@pytest.fixture(scope="module")
def impatient_server(tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("impatient"), command=(sys.executable, "-c", IMPATIENT)) as server:
        yield server


@pytest.mark.parametrize("sent", [b"", b"GET /hea", b"GET /health HTTP/1.1\r\nHost", post(ADMIN_TOKEN, 100) + b"{"])
def test_connection_that_falls_silent_is_closed(impatient_server, sent):
    with connect(impatient_server) as connection:
        connection.sendall(sent)
        assert until_closed(connection) == b""


@pytest.mark.parametrize(
    ("first", "then"),
    [(b"GET /health HTTP/1.1\r\n\r\n", b"\r\n"), (post("wrong", 70_000), b"a" * 70_000)],
    ids=["an empty line", "a refused body"],
)
def test_connection_that_falls_silent_after_a_reply_is_closed(impatient_server, first, then):
    with connect(impatient_server) as connection:
        connection.sendall(first)
        assert connection.recv(8) == b"HTTP/1.1"
        connection.sendall(then)
        assert until_closed(connection).endswith(b"}")


def test_head_that_trickles_is_closed(impatient_server):
    with connect(impatient_server) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nA: ")
        for _ in range(200):
            if select.select([connection], [], [], 0.05)[0]:
                return
            connection.sendall(b"a")
    pytest.fail("the connection stayed open")


@pytest.mark.parametrize("framing", ["Content-Length: 2700000", "Transfer-Encoding: chunked"])
def test_large_body_with_a_wrong_token_is_refused_before_it_is_read(server, framing):
    with connect(server) as connection:
        connection.sendall(f"POST {ENTRIES} HTTP/1.1\r\nHost: x\r\nX-API-Key: wrong\r\n{framing}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_stop_answers_the_request_in_hand_and_waits_for_no_unfinished_one(tmp_path):
    with run_server(tmp_path) as server, connect(server) as unfinished, ThreadPoolExecutor() as pool:
        api = Api.at(server.url)
        api.create_store()
        unfinished.sendall(post(ADMIN_TOKEN, 100) + b"{")
        with connect(server) as in_hand, closing(sqlite3.connect(server.data / "memhold.db")) as other_writer:
            other_writer.execute("BEGIN IMMEDIATE")
            body = b'{"scope": "ann", "path": "/memories/a"}'
            in_hand.sendall(post(ADMIN_TOKEN, len(body)) + body)
            reply = pool.submit(until_closed, in_hand)
            # The write waits for the lock, and stalls no other caller.
            ok(api.get(STORE))
            server.process.send_signal(signal.SIGTERM)
            assert until_closed(unfinished) == b""
            other_writer.rollback()
            assert reply.result().startswith(b"HTTP/1.1 200")
        server.process.wait(20)


def test_each_request_is_logged_by_its_route_and_status(server, store_name):
    api = Api.at(server.url)
    refused(api.post(f"{STORE.rpartition('/')[0]}/{store_name}/entries:rename", scope="ann"))
    wait_until(lambda: re.search(r"INFO rename_entry 400 [\d.]+ ms", server.log.read_text()), 10)
