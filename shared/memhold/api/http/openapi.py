"""The OpenAPI document, from the routes' annotations and pydantic's schemas."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter

from memhold import __version__
from memhold.api.http.reply import Reply
from memhold.api.http.router import Endpoint

Json = dict[str, Any]

_SECURITY = {
    "Bearer": {"type": "http", "scheme": "bearer"},
    "ApiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
_BINDING = {
    "X-Memory-Store": "Supplies the store, and confines the call to it.",
    "X-Memory-Scope": "Supplies the scope, percent-encoded, and confines the call to it.",
}
_IDEMPOTENCY = {"Idempotency-Key": "A repeat with the same key within 24 hours is not applied again."}


def openapi_document(endpoints: Sequence[Endpoint], examples: Mapping[str, object]) -> Json:
    paths: Json = {}
    schemas: Json = {}

    def schema_of(kind: Any) -> Json:
        # Inside a list, so that a model comes out as a reference, and its schema among the definitions.
        schema = TypeAdapter(list[kind]).json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.get("$defs", {}))
        return dict(schema["items"])

    for endpoint in endpoints:
        if endpoint.documented:
            operation = _operation(endpoint, schema_of, examples.get(endpoint.function.__name__))
            paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    info = {"title": "Memhold", "summary": "Memory for AI agents.", "version": __version__}
    components = {"schemas": dict(sorted(schemas.items())), "securitySchemes": _SECURITY}
    return {"openapi": "3.1.0", "info": info, "paths": paths, "components": components}


def _operation(endpoint: Endpoint, schema_of: Callable[[Any], Json], example: object) -> Json:
    def content(kind: Any, **more: object) -> Json:
        return {"content": {"application/json": {"schema": schema_of(kind), **more}}}

    parts, returned = dict(endpoint.from_request), get_type_hints(endpoint.function)["return"]
    request, body = parts.pop("request", None), {}
    parameters = [_parameter(name, "path", schema_of(kind), required=True) for name, kind in parts.items()]
    if request and endpoint.method in ("GET", "DELETE"):
        query = request.model_json_schema()
        required = query.get("required", ())
        parameters += [_parameter(name, "query", each, name in required) for name, each in query["properties"].items()]
    elif request:
        body = {"requestBody": {"required": True, **content(request, **({"example": example} if example else {}))}}
    for name, text in ({} if endpoint.is_public else _BINDING | (_IDEMPOTENCY if endpoint.idempotent else {})).items():
        parameters.append(_parameter(name, "header", {"type": "string", "description": text}, required=False))
    error = {"description": "An error", **content(endpoint.router.dialect.error_model)}
    success = {
        "description": "Success",
        **content(get_args(returned)[0] if get_origin(returned) is Reply else returned),
    }
    return {
        "operationId": endpoint.function.__name__,
        "summary": endpoint.function.__name__.replace("_", " ").capitalize(),
        "description": inspect.getdoc(endpoint.function),
        "tags": [endpoint.router.tag],
        "security": [] if endpoint.is_public else [{name: []} for name in _SECURITY],
        "parameters": parameters,
        **body,
        "responses": {"200": success, "4XX": error, "5XX": error},
    }


def _parameter(name: str, place: str, schema: Json, required: bool) -> Json:
    return {
        "name": name,
        "in": place,
        "required": required,
        "description": schema.get("description", ""),
        "schema": schema,
    }
