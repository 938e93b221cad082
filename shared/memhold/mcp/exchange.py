"""Handing one HTTP request over to the SDK's transport."""

from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from memhold.access.caller import Caller
from memhold.errors import InvalidParameter
from memhold.paging import REPLY_BUDGET, json_cost
from memhold.web.app import REPLY_HEADERS
from memhold.web.errors import error_response

CALLER = "memhold.caller"

# Checking Host and Origin protects servers that trust whoever reaches them. This one wants a token, which a browser
# never adds by itself, and it cannot know its own host names.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


class Exchange(Response):
    """A reply that the SDK writes when it is sent."""

    def __init__(self, server: Server[Any], caller: Caller, body: bytes) -> None:
        super().__init__()
        self._server = server
        self._caller = caller
        self._request_body = body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer({**scope, CALLER: self._caller}, receive)
        except Exception as error:
            response = error_response(error, scope["path"])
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
