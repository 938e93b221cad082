"""Serving every family, the API docs and the worker in one process."""

import ctypes
import gc
import platform
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from memhold.backend import Backend
from memhold.web import api_docs
from memhold.web.app import create_app
from memhold.web.connections import Server
from memhold.web.families import endpoints
from memhold.worker.loop import WorkerLoop

# From glibc's malloc.h.
_M_ARENA_MAX = -8
# The most that macOS grants.
_OPEN_FILES = 10_240


def local_app(backend: Backend) -> FastAPI:
    # Paths are tried in the order in which they first come, so those of every agent turn go first.
    return create_app(backend, [*endpoints("entries", "items"), *endpoints(), *api_docs.router])


def listen(host: str, port: int) -> socket.socket:
    """Bind first, so that the start-up message is true when it is printed."""
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Connections inherit it. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(backend: Backend, listener: socket.socket, tls_file: Path | None) -> None:
    worker = WorkerLoop(backend)

    @asynccontextmanager
    async def running_worker(app: FastAPI) -> AsyncIterator[None]:
        worker.start()
        yield
        worker.stop()

    app = local_app(backend)
    app.router.lifespan_context = running_worker
    # A request waits this long for the interpreter at each step while the indexer computes. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    # glibc gives each thread a heap of its own, and every one of them keeps the memory of its largest search.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    _allow_more_open_files()
    gc.freeze()
    # No access log: a query holds scopes and paths, which are users' text.
    config = uvicorn.Config(
        app,
        ssl_certfile=tls_file,
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
    )
    Server(config, listener).run()


def _allow_more_open_files() -> None:
    """Each connection takes one, as do the event loops and SQLite, and a shell on macOS starts with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
