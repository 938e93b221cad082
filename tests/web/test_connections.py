"""Connections with an event loop of their own, and those beyond them that share one."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
import uvicorn
from starlette.responses import Response

from memhold.web import connections
from memhold.web.app import create_app
from memhold.web.local import listen
from memhold.web.router import Router
from tests.support.processes import wait_until

OWN, SHARED = b"memhold-connection", b"memhold-request"


class Served:
    """A server with two loops to give out. Its routes answer with their thread's name, and `/slow` waits first."""

    def __init__(self, backend, stack):
        self.entered, self.release = threading.Event(), threading.Event()
        self._stack = stack
        router = Router("test")

        @router.get("/quick")
        def quick() -> Response:
            return Response(threading.current_thread().name.partition("_")[0])

        @router.get("/slow")
        def slow() -> Response:
            self.entered.set()
            assert self.release.wait(60)
            return quick()

        listener = listen("127.0.0.1", 0)
        self.address = listener.getsockname()
        self.server = connections.Server(uvicorn.Config(create_app(backend, list(router)), log_config=None), listener)
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()

    def connect(self):
        """Open a connection, and make sure that the server has placed it."""
        connection = self._stack.enter_context(closing(HTTPConnection(*self.address, timeout=30)))
        return connection, get(connection, "/quick")

    def stop(self):
        self.release.set()
        self.server.should_exit = True
        self.thread.join(60)
        assert not self.thread.is_alive()


def get(connection, path):
    connection.request("GET", path)
    return connection.getresponse().read()


@pytest.fixture
def served(backend, monkeypatch):
    monkeypatch.setattr(connections, "OWN_LOOPS", 2)
    with ExitStack() as stack:
        served = Served(backend, stack)
        yield served
        served.stop()


@pytest.mark.parametrize("slow_one", [0, 2])
def test_a_slow_request_stalls_no_other_connection_old_or_new(served, slow_one):
    opened = [served.connect() for _ in range(4)]
    assert [place for _, place in opened] == [OWN, OWN, SHARED, SHARED]
    slow, place = opened.pop(slow_one)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(get, slow, "/slow")
        assert served.entered.wait(30)
        assert [get(connection, "/quick") for connection, _ in opened] == [place for _, place in opened]
        assert served.connect()[1] == SHARED
        assert not waiting.done()
        served.release.set()
        assert waiting.result() == place


@pytest.mark.parametrize("sent", [b"", b"GET /qui", b"no request\r\n\r\n", b"GET /quick HTTP/1.1\r\n\r\n"])
def test_a_loop_serves_again_however_its_connection_ended(served, sent):
    for _ in range(3):
        with socket.create_connection(served.address) as client:
            client.sendall(sent)
    for _ in range(2):
        wait_until(lambda: served.connect()[1] == OWN, 10)


@pytest.mark.parametrize("slow_one", [0, 2])
def test_stopping_answers_the_request_in_hand_and_closes_idle_connections(served, slow_one):
    opened = [served.connect() for _ in range(4)]
    slow, place = opened.pop(slow_one)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(get, slow, "/slow")
        assert served.entered.wait(30)
        served.server.should_exit = True
        assert [connection.sock.recv(1) for connection, _ in opened] == [b""] * 3
        assert served.thread.is_alive()
        served.release.set()
        assert waiting.result() == place
