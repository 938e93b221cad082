"""The two clients: every family's methods, over one transport or the other."""

import json
from collections.abc import Mapping
from typing import Any

from memhold.client.access import AccessMethods
from memhold.client.blocks import BlockMethods
from memhold.client.calls import Call
from memhold.client.conversations import ConversationMethods
from memhold.client.entries import EntryMethods
from memhold.client.imports import ImportMethods
from memhold.client.methods import call
from memhold.client.recall import RecallMethods
from memhold.client.stores import StoreMethods
from memhold.client.transport import AsyncTransport, BlockingTransport


class _Methods(
    StoreMethods, EntryMethods, ConversationMethods, RecallMethods, BlockMethods, AccessMethods, ImportMethods
):
    @call
    def get_health(self) -> Call[dict[str, Any]]:
        """Return the server's `status`, and its `problems` if that is `degraded`. It does not check the token."""
        return Call("GET", "/health", json.loads)

    @call
    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Mapping[str, Any] | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> Call[Any]:
        """Call any path, and return the reply's JSON. `repeatable` allows sending a write again after a lost reply."""
        return Call(method.upper(), path, json.loads, query or {}, body, headers or {}, repeatable)


class MemoryClient(_Methods, BlockingTransport):
    """A blocking client, which threads may share. Close it, or use it in a `with`."""


class AsyncMemoryClient(_Methods, AsyncTransport):
    """The same methods, to await. Listings are for `async for`."""
