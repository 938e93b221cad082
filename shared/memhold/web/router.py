"""Declaring routes. A route is a plain function, and its parameters say what it is given:

    caller: Caller      the token and the binding headers; a route without it is public
    request: SomeModel  the query and the JSON body together, since clients put `scope` and its kin in either
    body: bytes         in place of `request`: the body unparsed, for a route that speaks another protocol
    a name in the path  that part of the path, validated as its annotation says
    anything else       the backend's one instance of that class

It returns a model, a `Reply` or a Starlette `Response`. FastAPI's own parameter handling is not used when serving: it
cannot merge a query with a body, takes a thread hop for each step, and builds every route's schemas at start-up.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter

from memhold.access.caller import Caller
from memhold.backend import Backend
from memhold.validation import validate

F = TypeVar("F", bound=Callable[..., Any])


@dataclass
class Endpoint:
    method: str
    path: str
    function: Callable[..., Any]
    tag: str
    # Whether the route honours `Idempotency-Key`, for the OpenAPI document.
    idempotent: bool = False
    documented: bool = True

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def is_public(self) -> bool:
        return "caller" not in self.hints

    @cached_property
    def takes_body(self) -> bool:
        return "body" in self.hints

    @cached_property
    def fields(self) -> frozenset[str]:
        """The names that the request's fields have on the wire."""
        if "request" not in self.hints:
            return frozenset()
        return frozenset(field.alias or name for name, field in self.hints["request"].model_fields.items())

    def is_from_request(self, name: str) -> bool:
        return name == "request" or f"{{{name}}}" in self.path or f"{{{name}:" in self.path

    def call(self, backend: Backend, caller: Caller | None, path: dict[str, str], sent: dict[str, Any] | bytes) -> Any:
        arguments = {name: backend.service(kind) for name, kind in self._services.items()}
        for name, adapter in self._adapters.items():
            arguments[name] = validate(adapter, sent) if name == "request" else validate(adapter, path[name], name)
        if self.takes_body:
            arguments["body"] = sent
        if caller:
            arguments["caller"] = caller
        return self.function(**arguments)

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        return {name: TypeAdapter(kind) for name, kind in self.hints.items() if self.is_from_request(name)}

    @cached_property
    def _services(self) -> dict[str, Any]:
        given = ("caller", "body", "return", *self._adapters)
        return {name: kind for name, kind in self.hints.items() if name not in given}


class Router:
    """With several `prefixes`, each route is served under all of them, and documented under the first."""

    def __init__(self, tag: str, *, prefixes: tuple[str, ...] = ("",)) -> None:
        self._tag = tag
        self._prefixes = prefixes
        self._endpoints: list[Endpoint] = []

    def __iter__(self) -> Iterator[Endpoint]:
        return iter(self._endpoints)

    def route(self, method: str, path: str, *, idempotent: bool = False, documented: bool = True) -> Callable[[F], F]:
        def add(function: F) -> F:
            for prefix in self._prefixes:
                shown = documented and prefix == self._prefixes[0]
                self._endpoints.append(Endpoint(method, prefix + path, function, self._tag, idempotent, shown))
            return function

        return add

    def get(self, path: str, *, documented: bool = True) -> Callable[[F], F]:
        return self.route("GET", path, documented=documented)

    def post(self, path: str, *, idempotent: bool = False) -> Callable[[F], F]:
        return self.route("POST", path, idempotent=idempotent)

    def patch(self, path: str, *, idempotent: bool = False) -> Callable[[F], F]:
        return self.route("PATCH", path, idempotent=idempotent)

    def delete(self, path: str, *, idempotent: bool = False) -> Callable[[F], F]:
        return self.route("DELETE", path, idempotent=idempotent)
