"""Handing one HTTP request over to the SDK's transport."""

import re
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from memhold.api.http.app import REPLY_HEADERS
from memhold.api.http.errors import error_response
from memhold.deadlines import time_limit
from memhold.errors import InvalidParameter, PermissionDenied
from memhold.settings import REQUEST_SECONDS
from memhold.tenancy.identity import Caller
from memhold.wire.paging import REPLY_BUDGET, json_cost

CALLER = "memhold.caller"
CAN_WRITE = "memhold.can_write"

# The SDK's own check needs a list of the server's host names, which a server cannot know. `_check_origin` needs none.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)
_LOCAL_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


class Exchange(Response):
    """A reply that the SDK writes when it is sent."""

    def __init__(self, server: Server[Any], caller: Caller, body: bytes, *, can_write: bool) -> None:
        super().__init__()
        self._server = server
        self._about_caller = {CALLER: caller, CAN_WRITE: can_write}
        self._request_body = body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            _check_origin(Headers(scope=scope))
            with time_limit(REQUEST_SECONDS):
                response = await self._answer({**scope, **self._about_caller}, receive)
        except Exception as error:
            response = error_response(error)
        await response(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive) -> Response:
        unread: list[Message] = [{"type": "http.request", "body": self._request_body}]
        sent: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def collect(message: Message) -> None:
            sent.append(message)

        # A manager for each request: it can be run only once, and on Lambda no task outlives a request.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, security_settings=_ANY_HOST
        )
        async with manager.run():
            await manager.handle_request(scope, replay, collect)
        start, *parts = sent
        body = b"".join(part.get("body", b"") for part in parts)
        # The tools' results are bounded, but the SDK repeats a request's id and method, which are not.
        if json_cost(body) > REPLY_BUDGET:
            raise InvalidParameter("body", "holds an id or a name that is too long to repeat in a reply")
        headers = {name.decode(): value.decode() for name, value in start["headers"]}
        return Response(body, start["status"], headers | REPLY_HEADERS)


def _check_origin(headers: Headers) -> None:
    """Only a browser sends one. Under DNS rebinding a stranger's page has this Host too, but no certificate for it."""
    origin = headers.get("origin")
    if origin is not None and origin != f"https://{headers.get('host')}" and not _LOCAL_ORIGIN.fullmatch(origin):
        raise PermissionDenied("a web page of another origin cannot call this MCP server", param="Origin")
