"""Speaking MCP: through the official client, or one raw message at a time."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

VERSIONS = KNOWN_PROTOCOL_VERSIONS


@asynccontextmanager
async def connect(url, headers, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


def message(method, params=None, version=VERSIONS[-1], id=1):
    """Return the headers and the body of one request."""
    params = dict(params or {})
    headers = {
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": version,
    }
    if version in MODERN_PROTOCOL_VERSIONS:
        headers |= {"mcp-method": method} | ({"mcp-name": params["name"]} if "name" in params else {})
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    return headers, {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def send(api, method, params=None, **options):
    headers, body = message(method, params, **options)
    return api.with_headers(headers).request("POST", "/mcp", json=body)


def call(api, tool, /, **arguments):
    """Return the data of a tool call that succeeds."""
    result = _result(api, tool, arguments)
    assert not result.get("isError"), result
    return result["structuredContent"]


def failure(api, tool, /, **arguments):
    """Return the text of a tool call that fails."""
    result = _result(api, tool, arguments)
    assert result["isError"], result
    return result["content"][0]["text"]


def _result(api, tool, arguments):
    response = send(api, "tools/call", {"name": tool, "arguments": arguments})
    assert response.status_code == 200, response.text
    return response.json()["result"]
