"""The app factory."""

from collections.abc import Sequence
from functools import partial

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.backend import Backend
from memhold.deadlines import time_limit
from memhold.errors import InvalidParameter, MemholdError, NotFound, Unauthenticated
from memhold.settings import REQUEST_SECONDS
from memhold.web.blocking import run_blocking
from memhold.web.errors import MethodNotAllowed, error_response
from memhold.web.parsing import read_body, read_caller, read_fields, read_token
from memhold.web.router import Endpoint

# Replies hold users' memories, and X-API-Key does not keep a shared cache from storing them as Authorization does.
REPLY_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_SMALL_BODY_BYTES = 64 * 1024


def create_app(backend: Backend, endpoints: Sequence[Endpoint]) -> FastAPI:
    by_path: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint
    app = _App(
        routes=[Route(path, _Resource(backend, methods)) for path, methods in by_path.items()],
        # An empty id at the end of a path must not be redirected to the collection, least of all on a DELETE.
        redirect_slashes=False,
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.router.default = _no_such_route
    return app


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """None: a resource limits its own body, and answers its own errors."""
        return self.router


class _Resource:
    """Serves the methods of one path."""

    def __init__(self, backend: Backend, methods: dict[str, Endpoint]) -> None:
        self._backend = backend
        self._methods = methods

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        endpoint = self._methods.get("GET" if request.method == "HEAD" else request.method)
        if endpoint is None:
            allowed = ", ".join(self._methods)
            response = error_response(MethodNotAllowed(f"this path takes {allowed}"), scope["path"], {"Allow": allowed})
        else:
            # For the log, which must not hold the path itself.
            scope["memhold.route"] = endpoint.function.__name__
            try:
                token = None if endpoint.is_public else read_token(request)
                if token and _may_be_large(request):
                    await run_blocking(scope, partial(self._backend.service(Gate).identify, Caller(token)))
                answer = partial(self._answer, endpoint, request, token, await read_body(request) if token else b"")
                with time_limit(REQUEST_SECONDS):
                    response = await run_blocking(scope, answer)
            except ClientDisconnect:
                response = error_response(InvalidParameter("body", "was cut off"), scope["path"])
            except Exception as error:
                response = error_response(error, scope["path"])
        await response(scope, receive, send)

    def _answer(self, endpoint: Endpoint, request: Request, token: str | None, body: bytes) -> Response:
        try:
            caller = read_caller(request, token) if token else None
            sent = body if endpoint.takes_body else read_fields(request.scope["query_string"], body, endpoint.fields)
            reply = endpoint.call(self._backend, caller, request.path_params, sent)
        except MemholdError as error:
            # A bad token is a 401 whatever else is wrong. The services check it last, along with their other reads.
            # A plain MemholdError follows a partial write, which a failure of this read would report as none.
            if token and type(error) not in (Unauthenticated, MemholdError):
                self._backend.service(Gate).identify(Caller(token))
            raise
        if isinstance(reply, Response):
            return reply
        return Response(reply.to_json(), headers=REPLY_HEADERS, media_type="application/json")


def _may_be_large(request: Request) -> bool:
    """Such a body is read only once its token has proved good, so that a stranger cannot fill the server's memory."""
    declared = request.headers.get("content-length", "")
    return float(declared) > _SMALL_BODY_BYTES if declared.isdecimal() else "transfer-encoding" in request.headers


async def _no_such_route(scope: Scope, receive: Receive, send: Send) -> None:
    await error_response(NotFound("route"), scope["path"])(scope, receive, send)
