"""Sending a `Call`. `Transport` holds every decision; its two subclasses only wait in different ways."""

import asyncio
import copy
import itertools
import ssl
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Self, TypeVar

import httpx

from memhold.client import failures
from memhold.client.calls import UNSET, Call, Pages, Unset, escape, limits, to_json
from memhold.client.failures import Failure
from memhold.errors import BodyTooLarge, InvalidParameter, PermissionDenied
from memhold.wire.fields import MAX_BODY_BYTES

R = TypeVar("R")

# Longer than API Gateway's 30 s, so that its verdict arrives first.
DEFAULT_TIMEOUT_SECONDS = 35.0
DEFAULT_RETRIES = 3
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Servers commonly close an idle connection after 5 s, and a write sent at that moment would be lost.
_LIMITS = httpx.Limits(max_connections=100, max_keepalive_connections=100, keepalive_expiry=4)


class Transport:
    def __init__(self, url: str, token: str, retries: int) -> None:
        address = _check_url(url)
        token = token.strip() if isinstance(token, str) else ""
        if not (token and token.isascii() and token.isprintable()):
            raise InvalidParameter("token", "must be one line of printable ASCII characters")
        self.url = str(address).rstrip("/")
        self.bound_store: str | None = None
        self._retries = retries
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._http_options: dict[str, Any] = {
            "limits": _LIMITS,
            # A proxy from the environment cannot reach this machine's server, and must not see its token.
            "trust_env": address.host not in _LOOPBACK,
            # Loading the root certificates is most of a command's start, and plain HTTP needs none.
            "verify": httpx.create_ssl_context()
            if address.scheme == "https"
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        }

    def bind(self, *, store: str | Unset = UNSET, scope: str | Unset = UNSET) -> Self:
        """Return a client on the same connections, whose calls default to this store and scope and reach no other."""
        bound = copy.copy(self)
        bound._headers = dict(self._headers)
        for name, value in limits(store=store, scope=scope).items():
            text = escape(name, value).lower() if name == "store" else escape(name, value)
            if bound._headers.setdefault(f"X-Memory-{name.title()}", text) != text:
                raise PermissionDenied(f"this client is already bound to another {name}", param=name)
        if store is not UNSET:
            bound.bound_store = store
        return bound

    def _prepare(self, call: Call[Any]) -> dict[str, Any]:
        if not call.path.startswith("/"):
            raise InvalidParameter("path", "must start with /")
        query = "&".join(f"{name}={escape(name, _query_text(value))}" for name, value in call.query.items())
        return {
            "method": call.method,
            "url": f"{self.url}{call.path}{'?' if query else ''}{query}",
            "headers": {**call.headers, **self._headers},
            "content": _encode(call.body),
        }

    def _parse(self, call: Call[R], response: httpx.Response) -> R:
        # The two refer to each other, so a long run of large replies would pile up until the collector came by.
        response.stream = httpx.ByteStream(b"")
        try:
            return call.parse(response.content)
        except ValueError:
            # From None, since pydantic's error quotes the reply.
            raise failures.not_memhold(self.url, "a reply of another shape") from None

    def _pause_or_raise(self, call: Call[Any], failure: Failure, attempt: int) -> float:
        repeatable = call.repeatable or call.method == "GET" or "Idempotency-Key" in call.headers
        if attempt >= self._retries or (pause := failure.pause(attempt, repeatable)) is None:
            raise failure.error
        return pause


class BlockingTransport(Transport):
    def __init__(
        self,
        url: str,
        token: str,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
        http: httpx.Client | None = None,
    ) -> None:
        super().__init__(url, token, retries)
        self._owns_http = http is None
        self._http = http or httpx.Client(timeout=timeout, **self._http_options)

    def send(self, call: Call[R]) -> R:
        """Make any call, with the client's token, binding, errors and retries."""
        request, attempts = self._prepare(call), itertools.count()
        while True:
            try:
                response = self._http.request(**request)
            except httpx.RequestError as error:
                failure = failures.of_connection(error, self.url)
            else:
                if response.is_success:
                    return self._parse(call, response)
                failure = failures.of_reply(response, self.url)
            time.sleep(self._pause_or_raise(call, failure, next(attempts)))

    def walk(self, pages: Pages[R]) -> Iterator[R]:
        call: Call[Any] | None = pages.first
        while call:
            page = self.send(call)
            yield from pages.items(page)
            call = pages.following(call, page)

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncTransport(Transport):
    def __init__(
        self,
        url: str,
        token: str,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(url, token, retries)
        self._given_http = http
        self._http_options["timeout"] = timeout
        self._pools: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    async def send(self, call: Call[R]) -> R:
        """Make any call, with the client's token, binding, errors and retries."""
        request, attempts = self._prepare(call), itertools.count()
        while True:
            try:
                response = await (self._given_http or self._pool()).request(**request)
            except httpx.RequestError as error:
                failure = failures.of_connection(error, self.url)
            else:
                if response.is_success:
                    return self._parse(call, response)
                failure = failures.of_reply(response, self.url)
            await asyncio.sleep(self._pause_or_raise(call, failure, next(attempts)))

    async def walk(self, pages: Pages[R]) -> AsyncIterator[R]:
        call: Call[Any] | None = pages.first
        while call:
            page = await self.send(call)
            for item in pages.items(page):
                yield item
            call = pages.following(call, page)

    async def close(self) -> None:
        if pool := self._pools.pop(asyncio.get_running_loop(), None):
            await pool.aclose()

    def _pool(self) -> httpx.AsyncClient:
        # A connection belongs to one event loop, and an app that calls `asyncio.run` for each turn has many.
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for ended in [other for other in list(self._pools) if other.is_closed()]:
                self._pools.pop(ended, None)
            self._pools[loop] = httpx.AsyncClient(**self._http_options)
        return self._pools[loop]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()


def _check_url(url: str) -> httpx.URL:
    refusal = InvalidParameter("url", "must look like https://host or http://127.0.0.1:8787, with no password or query")
    try:
        address = httpx.URL(url.strip() if isinstance(url, str) else "")
    except httpx.InvalidURL:
        raise refusal from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise refusal
    if address.userinfo or address.query or address.fragment:
        raise refusal
    return address


def _query_text(value: object) -> str:
    # None becomes an empty value, which the server refuses; left out, it could widen the call.
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _encode(body: Mapping[str, Any] | bytes | None) -> bytes | None:
    if body is None:
        return None
    content = body if isinstance(body, bytes) else to_json("body", body)
    # A server hangs up on a body that is too large, which would look like a lost reply.
    if len(content) > MAX_BODY_BYTES:
        raise BodyTooLarge("body", f"must be at most {MAX_BODY_BYTES:,} bytes")
    return content
