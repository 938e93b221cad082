"""Serving every family, the API docs and the worker in one process."""

import ctypes
import gc
import platform
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhold.api import docs as api_docs
from memhold.api.families import endpoints
from memhold.api.http.app import create_app
from memhold.logs import logger
from memhold.runtime.bounded_http import BoundedHttp
from memhold.runtime.wiring import Services
from memhold.runtime.worker import Worker
from memhold.runtime.worker_thread import WorkerThread

# From glibc's malloc.h.
_M_ARENA_MAX = -8


def local_app(services: Services) -> FastAPI:
    return create_app(services, [*endpoints(), *api_docs.router.endpoints])


def prepare_embedder(services: Services) -> None:
    """Load the model before any request has to wait for it, and queue vectors for what was saved without them."""
    engine = services.search.engine
    if not engine.embeddings.is_working():
        logger.warning("the embedding model does not answer; search uses keywords alone until it does")
    for space in Worker(services).spaces():
        for indexed in space.indexed:
            engine.rebuilder.queue_missing_vectors(indexed)


def listen(host: str, port: int) -> socket.socket:
    """Bind first, so that the start-up message is true when it is printed."""
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Connections inherit it. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(services: Services, listener: socket.socket, tls_file: Path | None) -> None:
    worker = WorkerThread(services)

    @asynccontextmanager
    async def running_worker(app: FastAPI) -> AsyncIterator[None]:
        worker.start()
        yield
        worker.stop()

    app = local_app(services)
    app.router.lifespan_context = running_worker
    # A request waits this long for the interpreter at each step while the indexer computes. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    # glibc gives each thread a heap of its own, and every one of them keeps the memory of its largest search.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    gc.freeze()
    config = uvicorn.Config(
        _logged(app),
        http=BoundedHttp,
        ssl_certfile=tls_file,
        # uvicorn's log would hold each query, and so scopes and paths, which are users' text.
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        # For a client that does not read its reply. A request in hand has ended by then.
        timeout_graceful_shutdown=35,
    )
    uvicorn.Server(config).run([listener])


def _logged(app: ASGIApp) -> ASGIApp:
    async def logging_app(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        await app(scope, receive, noting_status)
        if scope["type"] == "http":
            logger.info(
                "%s %s %.1f ms", scope.get("memhold.route", "-"), status, (time.perf_counter() - started) * 1000
            )

    return logging_app
