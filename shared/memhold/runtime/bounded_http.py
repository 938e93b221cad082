"""uvicorn's fast protocol, with the limits that it lacks: on a request's head, on silence, and on connections."""

import asyncio
import math
import sys
from functools import cache

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from memhold.logs import logger

# API Gateway allows 10,240.
MAX_HEAD_BYTES = 64 * 1024
# The longest wait for a request's whole head, and then for each piece of its body.
SILENCE_SECONDS = 30.0
# The most that macOS grants.
_OPEN_FILES = 10_240
# For SQLite, whose two files and their logs are opened by each thread.
_RESERVED_FILES = 256


class BoundedHttp(HttpToolsProtocol):
    # Bytes that have arrived since the parser last handed anything on.
    _held = 0
    # Runs while the server waits for the client. Between requests, uvicorn's keep-alive timer does.
    _silence: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_more()
        if len(self.connections) > max_connections():
            logger.warning("a connection was refused: the limit on open files allows %d", max_connections())
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._expect_nothing()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        # Any byte stops the keep-alive timer, even an empty line that begins no request.
        if self._silence is None:
            self._expect_more()
        super().data_received(data)
        if self._held > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"A request's URL and headers must be at most {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        self._expect_more()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._expect_nothing()
        super().on_message_complete()
        # A request that was refused before its body ended has no reply left to start the keep-alive timer.
        if self.cycle.response_complete:
            self._expect_more()

    def shutdown(self) -> None:
        """A request that has not fully arrived has changed nothing, so a stop need not wait for it."""
        if self.cycle and self.cycle.more_body and not self.pipeline:
            self.transport.close()
        else:
            super().shutdown()

    def _expect_more(self) -> None:
        self._expect_nothing()
        self._silence = self.loop.call_later(SILENCE_SECONDS, self.transport.close)

    def _expect_nothing(self) -> None:
        if self._silence:
            self._silence.cancel()
            self._silence = None


@cache
def max_connections() -> float:
    """Raise the limit on open files, which in a shell on macOS is 256, and return how many connections fit under it."""
    if sys.platform == "win32":
        return math.inf
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft := wanted, hard))
    return max(soft - _RESERVED_FILES, soft // 2) if soft >= 0 else math.inf
