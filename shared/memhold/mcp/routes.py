from starlette.responses import Response

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.backend import Backend
from memhold.web.router import Router

router = Router("mcp")


class _Door:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)

    def admit(self, caller: Caller, body: bytes) -> Response:
        # A bad token, or a header that contradicts the token, is an HTTP error on every message, not a tool's.
        identity = self._gate.identify(caller)
        identity.confine_store()
        identity.confine_scope()
        # Here, so that `memhold serve` loads the SDK only once somebody with a token speaks MCP.
        from memhold.mcp.exchange import Exchange
        from memhold.mcp.server import build_server

        return Exchange(self._backend.service(build_server), caller, body, can_write=not identity.token.read_only)


# Clients also try GET and DELETE, which the SDK answers with 405: there is no session to listen to or to end.
@router.route("POST", "/mcp", documented=False)
@router.route("GET", "/mcp", documented=False)
@router.route("DELETE", "/mcp", documented=False)
def serve_mcp(door: _Door, caller: Caller, body: bytes) -> Response:
    """Answer one MCP message."""
    return door.admit(caller, body)
