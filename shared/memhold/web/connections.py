"""uvicorn, with an event loop of its own for each of the first connections.

On a shared loop, a request has to go to another thread and back, or a slow one would stall all others. Those two
wake-ups take half as long as a search. A connection carries one request at a time, so on a loop of its own a request
runs where it arrives. Further connections share the main loop.
"""

import asyncio
import socket
import threading
from contextlib import suppress
from typing import Any

import uvicorn

from memhold.logs import log_failure
from memhold.web.blocking import OWN_LOOP
from memhold.web.bounded_http import BoundedHttp

# A loop holds several file descriptors, and macOS gives a process 256.
OWN_LOOPS = 16
# After a failed accept. The usual cause is that the descriptors have run out, which takes a while to pass.
_ACCEPT_PAUSE_SECONDS = 0.1


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, listener: socket.socket) -> None:
        super().__init__(config)
        self._listener = listener
        new_loop = config.get_loop_factory() or asyncio.new_event_loop
        self._free_loops = [new_loop() for _ in range(OWN_LOOPS)]

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        for loop in self._free_loops:
            threading.Thread(target=loop.run_forever, name="memhold-connection", daemon=True).start()
        self._listener.setblocking(False)
        self._listener.listen(self.config.backlog)
        self._accepting = asyncio.create_task(self._accept())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        await super().shutdown(sockets=[self._listener])

    async def _accept(self) -> None:
        main_loop = asyncio.get_running_loop()
        while True:
            try:
                client, _ = await main_loop.sock_accept(self._listener)
            except OSError as error:
                log_failure("accepting a connection", error)
                await asyncio.sleep(_ACCEPT_PAUSE_SECONDS)
                continue
            if self._free_loops:
                asyncio.run_coroutine_threadsafe(self._serve_alone(client), self._free_loops.pop())
            else:
                asyncio.run_coroutine_threadsafe(self._serve_client(client, {}), main_loop)

    async def _serve_alone(self, client: socket.socket) -> None:
        try:
            await self._serve_client(client, OWN_LOOP)
        finally:
            self._free_loops.append(asyncio.get_running_loop())

    async def _serve_client(self, client: socket.socket, state: dict[str, Any]) -> None:
        connection = _Connection(self.config, self.server_state, state)
        # A TLS handshake may fail, or be cut off.
        with suppress(OSError):
            await connection.loop.connect_accepted_socket(lambda: connection, client, ssl=self.config.ssl)
            # Too late, perhaps, for the server's own round of its connections.
            if self.should_exit:
                connection.shutdown()
            await connection.ended.wait()


class _Connection(BoundedHttp):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ended = asyncio.Event()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.ended.set()

    def shutdown(self) -> None:
        """The server calls this from the main thread."""
        self.loop.call_soon_threadsafe(super().shutdown)
