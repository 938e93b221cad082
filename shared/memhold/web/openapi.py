"""The OpenAPI document, which FastAPI writes from the routes' signatures."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, get_args, get_origin

from fastapi import Header, Path, Query, Security
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from fastapi.security import APIKeyHeader, HTTPBearer
from pydantic.warnings import UnsupportedFieldAttributeWarning

from memhold import __version__
from memhold.reply import Reply
from memhold.web.errors import BlockErrorReply, ErrorReply, is_block_memory
from memhold.web.examples import BODIES
from memhold.web.router import Endpoint

_SECURITY = [Security(HTTPBearer(scheme_name="Bearer")), Security(APIKeyHeader(name="X-API-Key", scheme_name="ApiKey"))]
_BINDING = {
    "X-Memory-Store": "Supplies the store, and confines the call to it.",
    "X-Memory-Scope": "Supplies the scope, percent-encoded, and confines the call to it.",
}
_IDEMPOTENCY = {"Idempotency-Key": "A repeat with the same key within 24 hours is not applied again."}


def openapi_document(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    routes = [_describe(endpoint) for endpoint in endpoints if endpoint.documented]
    # FastAPI causes this warning and silences it, but not for models whose schemas are built late, as ours are.
    with warnings.catch_warnings(action="ignore", category=UnsupportedFieldAttributeWarning):
        return get_openapi(title="Memhold", version=__version__, summary="Memory for AI agents.", routes=routes)


def _describe(endpoint: Endpoint) -> APIRoute:
    annotations: dict[str, Any] = {}
    for name, kind in endpoint.hints.items():
        if name == "request":
            annotations[name] = Annotated[kind, Query()] if endpoint.method in ("GET", "DELETE") else kind
        elif endpoint.is_from_request(name):
            annotations[name] = Annotated[kind, Path()]
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in annotations.items()
    ]
    headers = {} if endpoint.is_public else _BINDING | (_IDEMPOTENCY if endpoint.idempotent else {})
    for header, description in headers.items():
        default = Header(None, alias=header, description=description)
        parameters.append(
            inspect.Parameter(header.replace("-", "_"), inspect.Parameter.KEYWORD_ONLY, annotation=str, default=default)
        )

    def described() -> None:
        """Carries the signature for FastAPI to read. It is never called."""

    described.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    error = {"model": BlockErrorReply if is_block_memory(endpoint.path) else ErrorReply, "description": "An error"}
    example = BODIES.get(endpoint.function.__name__)
    returned = endpoint.hints["return"]
    return APIRoute(
        endpoint.path,
        described,
        methods=[endpoint.method],
        name=endpoint.function.__name__,
        operation_id=endpoint.function.__name__,
        description=inspect.getdoc(endpoint.function),
        tags=[endpoint.tag],
        response_model=get_args(returned)[0] if get_origin(returned) is Reply else returned,
        responses={"4XX": error, "5XX": error},
        dependencies=[] if endpoint.is_public else _SECURITY,
        openapi_extra={"requestBody": {"content": {"application/json": {"example": example}}}} if example else None,
    )
