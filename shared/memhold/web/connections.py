"""uvicorn, with an event loop of its own for each of the first connections.

On a shared loop, a request has to go to another thread and back, or a slow one would stall all others. Those two
wake-ups take half as long as a search. A connection carries one request at a time, so on a loop of its own a request
runs where it arrives. Further connections share the main loop.
"""

import asyncio
import socket
import threading
from typing import Any

import uvicorn

from memhold.logs import log_failure, logger
from memhold.web.blocking import OWN_LOOP
from memhold.web.bounded_http import BoundedHttp

# Each holds a thread and six file descriptors, and one interpreter gains nothing from more.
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
        failing = False
        while True:
            try:
                client, _ = await main_loop.sock_accept(self._listener)
            except ConnectionAbortedError:
                continue
            except OSError as error:
                if not failing:
                    logger.error("new connections have to wait: %s", error.strerror)
                failing = True
                await asyncio.sleep(_ACCEPT_PAUSE_SECONDS)
                continue
            failing = False
            if self._free_loops:
                asyncio.run_coroutine_threadsafe(self._serve_alone(client), self._free_loops.pop())
            else:
                asyncio.run_coroutine_threadsafe(self._serve_client(client, {}), main_loop)

    async def _serve_alone(self, client: socket.socket) -> None:
        try:
            await self._serve_client(client, {OWN_LOOP: True})
        finally:
            self._free_loops.append(asyncio.get_running_loop())

    async def _serve_client(self, client: socket.socket, state: dict[str, Any]) -> None:
        try:
            connection = _Connection(self.config, self.server_state, state)
            await connection.loop.connect_accepted_socket(lambda: connection, client, ssl=self.config.ssl)
            # Too late, perhaps, for the server's own round of its connections.
            if self.should_exit:
                connection.shutdown()
            await connection.ended.wait()
        except OSError:
            pass  # the client's: a TLS handshake that failed, or was cut off
        except Exception as error:
            log_failure("a connection", error)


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
