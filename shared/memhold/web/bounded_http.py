"""uvicorn's fast protocol, with a limit: by itself it keeps a URL or a header of any length in memory."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# API Gateway allows 10,240.
MAX_HEAD_BYTES = 64 * 1024


class BoundedHttp(HttpToolsProtocol):
    # What has arrived since the parser last handed anything on.
    _held = 0

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"A request's URL and headers must be at most {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)
