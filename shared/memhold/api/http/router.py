"""Declaring routes. A route is a plain function that may block, and its parameters say what it is given:

    request: SomeModel         the query and the JSON body together, since clients put `scope` and its kin in either
    body: bytes                in place of `request`: the body unparsed
    caller: Caller             the token and the binding headers; a route that never needs it is public
    headers: Headers           the request's headers
    a name in the path         that part of the path, validated as its annotation says
    Annotated[T, From(find)]   what `find` returns, such as checked access. Its own parameters follow these same rules
    any other name             the service of that name, from `runtime/wiring.py`

It returns a model, a `Reply` or a Starlette `Response`. docs/design.md says why these are not FastAPI's own routers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter
from starlette.datastructures import Headers

from memhold.api.http.errors import ErrorForm, FlatError
from memhold.api.http.parsing import bearer_or_api_key
from memhold.wire.validation import validate

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class From:
    find: Callable[..., object]


@dataclass(frozen=True)
class Dialect:
    """How a protocol sends its token, and words its errors."""

    read_token: Callable[[Headers], str] = bearer_or_api_key
    error_model: type[ErrorForm] = FlatError
    # An unknown path below this one gets the protocol's own form of 404.
    root: str = ""


@dataclass
class Endpoint:
    method: str
    path: str
    function: Callable[..., Any]
    router: "Router"
    # Whether the route honours `Idempotency-Key`, for the OpenAPI document.
    idempotent: bool = False
    documented: bool = True

    @cached_property
    def hints(self) -> dict[str, Any]:
        """Of the route's parameters, and of those of its `From` functions."""
        return _all_hints(self.function)

    @cached_property
    def from_request(self) -> dict[str, Any]:
        """The types of `request` and of the path's parts."""
        return {name: kind for name, kind in self.hints.items() if name == "request" or f"{{{name}}}" in self.path}

    @cached_property
    def fields(self) -> frozenset[str]:
        """The names that the request's fields have on the wire."""
        known = self.hints["request"].model_fields if "request" in self.hints else {}
        return frozenset(field.alias or name for name, field in known.items())

    @property
    def is_public(self) -> bool:
        return "caller" not in self.hints

    def call(self, services: object, given: dict[str, Any]) -> Any:
        """`given` holds the parameters that come from the request, not yet validated."""
        for name, adapter in self._adapters.items():
            given[name] = validate(adapter, given[name], None if name == "request" else name)
        return _call(self.function, services, given)

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        return {name: TypeAdapter(kind) for name, kind in self.from_request.items()}


@dataclass
class Router:
    """With several `prefixes`, each route is served under all of them, and documented under the first."""

    tag: str
    dialect: Dialect = field(default_factory=Dialect)
    prefixes: tuple[str, ...] = ("",)
    endpoints: list[Endpoint] = field(default_factory=list, repr=False)

    def route(self, method: str, path: str, *, idempotent: bool = False, documented: bool = True) -> Callable[[F], F]:
        def add(function: F) -> F:
            for prefix in self.prefixes:
                shown = documented and prefix == self.prefixes[0]
                self.endpoints.append(Endpoint(method, prefix + path, function, self, idempotent, shown))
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


def _call(function: Callable[..., Any], services: object, given: dict[str, Any]) -> Any:
    def argument(name: str, source: From | None) -> Any:
        if source:
            return _call(source.find, services, given)
        return given[name] if name in given else getattr(services, name)

    return function(**{name: argument(name, source) for name, (_, source) in _parameters(function).items()})


@cache
def _parameters(function: Callable[..., Any]) -> dict[str, tuple[Any, From | None]]:
    hints = get_type_hints(function, include_extras=True)
    sources = {
        name: [each for each in getattr(kind, "__metadata__", ()) if isinstance(each, From)]
        for name, kind in hints.items()
    }
    return {name: (kind, next(iter(sources[name]), None)) for name, kind in hints.items() if name != "return"}


def _all_hints(function: Callable[..., Any]) -> dict[str, Any]:
    """The route's own annotation wins, since a `From` function may take any `request` that has the fields it needs."""
    parameters = _parameters(function)
    inner = [_all_hints(source.find) for _, source in parameters.values() if source]
    return {name: kind for hints in inner for name, kind in hints.items()} | {
        name: kind for name, (kind, _) in parameters.items()
    }
