"""The one route of MCP."""

from starlette.responses import Response

from memhold.api.http.router import Router
from memhold.api.mcp.tools import MemoryTools
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller

router = Router("mcp")


# Clients also try GET and DELETE, which the SDK answers with 405: there is no session to listen to or to end.
@router.route("POST", "/mcp", documented=False)
@router.route("GET", "/mcp", documented=False)
@router.route("DELETE", "/mcp", documented=False)
def serve_mcp(gate: Gate, caller: Caller, body: bytes, memory_tools: MemoryTools) -> Response:
    """Answer one MCP message."""
    # A bad token, or a header that contradicts the token, is an HTTP error on every message, not a tool's.
    identity = gate.identify(caller)
    identity.confine_store()
    identity.confine_scope()
    # Here, so that `memhold serve` loads the SDK only once somebody with a token speaks MCP.
    from memhold.api.mcp.exchange import Exchange
    from memhold.api.mcp.server import build_server

    return Exchange(build_server(memory_tools), caller, body, can_write=not identity.token.read_only)
