"""The app factory."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from memhold.api.http.blocking import run_blocking
from memhold.api.http.errors import MethodNotAllowed, error_response
from memhold.api.http.parsing import read_body, read_caller, read_fields
from memhold.api.http.router import Dialect, Endpoint
from memhold.deadlines import time_limit
from memhold.errors import InvalidParameter, MemholdError, NotFound, Unauthenticated
from memhold.settings import REQUEST_SECONDS
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller

# Replies hold users' memories, and X-API-Key does not keep a shared cache from storing them as Authorization does.
REPLY_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_SMALL_BODY_BYTES = 64 * 1024


class HasGate(Protocol):
    """The services. Routes take any of the others by its name."""

    gate: Gate


def create_app(services: HasGate, endpoints: Sequence[Endpoint]) -> FastAPI:
    by_path: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint
    dialects = sorted({Dialect(), *(each.router.dialect for each in endpoints)}, key=lambda each: -len(each.root))
    app = _App(
        routes=[Route(path, _Resource(services, methods)) for path, methods in by_path.items()],
        # An empty id at the end of a path must not be redirected to the collection, least of all on a DELETE.
        redirect_slashes=False,
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    async def no_such_route(scope: Scope, receive: Receive, send: Send) -> None:
        dialect = next((each for each in dialects if scope["path"].startswith(f"{each.root}/")), Dialect())
        await error_response(NotFound("route"), dialect.error_model)(scope, receive, send)

    app.router.default = no_such_route
    return app


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """None: a resource limits its own body, and answers its own errors."""
        return self.router


class _Resource:
    """Serves the methods of one path."""

    def __init__(self, services: HasGate, methods: dict[str, Endpoint]) -> None:
        self._services = services
        self._methods = methods
        self._dialect = next(iter(methods.values())).router.dialect

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, form = Request(scope, receive), self._dialect.error_model
        endpoint = self._methods.get("GET" if request.method == "HEAD" else request.method)
        if endpoint is None:
            allowed = ", ".join(self._methods)
            response = error_response(MethodNotAllowed(f"this path takes {allowed}"), form, {"Allow": allowed})
        else:
            # For the log, which must not hold the path itself.
            scope["memhold.route"] = endpoint.function.__name__
            try:
                token = None if endpoint.is_public else self._dialect.read_token(request.headers)
                if token and _may_be_large(request):
                    await run_blocking(partial(self._services.gate.identify, Caller(token)))
                answer = partial(self._answer, endpoint, request, token, await read_body(request) if token else b"")
                with time_limit(REQUEST_SECONDS):
                    response = await run_blocking(answer)
            except ClientDisconnect:
                response = error_response(InvalidParameter("body", "was cut off"), form)
            except Exception as error:
                response = error_response(error, form)
        await response(scope, receive, send)

    def _answer(self, endpoint: Endpoint, request: Request, token: str | None, body: bytes) -> Response:
        try:
            caller = read_caller(request, token) if token else None
            given: dict[str, Any] = {"caller": caller, "headers": request.headers, "body": body}
            if "body" not in endpoint.hints:
                given["request"] = read_fields(request.scope["query_string"], body, endpoint.fields)
            reply = endpoint.call(self._services, given | request.path_params)
        except MemholdError as error:
            # A bad token is a 401 whatever else is wrong, but the gate may not have finished checking it.
            # A plain MemholdError follows a partial write, which a failure of this read would report as none.
            if token and type(error) not in (Unauthenticated, MemholdError):
                self._services.gate.identify(Caller(token))
            raise
        if isinstance(reply, Response):
            return reply
        return Response(reply.to_json(), headers=REPLY_HEADERS, media_type="application/json")


def _may_be_large(request: Request) -> bool:
    """Such a body is read only once its token has proved good, so that a stranger cannot fill the server's memory."""
    declared = request.headers.get("content-length", "")
    return float(declared) > _SMALL_BODY_BYTES if declared.isdecimal() else "transfer-encoding" in request.headers
