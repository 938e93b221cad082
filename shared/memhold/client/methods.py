"""Decorators that turn one description of a route into a method of both clients.

The decorated function only builds a `Call` or `Pages`. Looked up on a client, it is sent as well, and the overloads
tell a type checker what comes back: the result from the blocking client, and something to await from the async one.
`store_call` and `store_listing` are for a function whose first argument is the store, which a bound client supplies.
"""

import functools
import inspect
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

from memhold.client.calls import Call, Pages
from memhold.client.transport import AsyncTransport, BlockingTransport
from memhold.errors import InvalidParameter

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

_STORE_NAME = re.compile(r"[^./]+\.[^./]+\.[^./]+")


class _Method:
    def __init__(self, build: Callable[..., Any], runner: str) -> None:
        @functools.wraps(build)
        def method(client: Any, /, *args: Any, **kwargs: Any) -> Any:
            return getattr(client, runner)(build(client, *args, **kwargs))

        self._method = method

    def _bound(self, client: object) -> Any:
        return self._method if client is None else MethodType(self._method, client)


class call(_Method, Generic[P, R]):
    """One request, and its result."""

    def __init__(self, build: Callable[Concatenate[Any, P], Call[R]]) -> None:
        super().__init__(build, "send")

    @overload
    def __get__(self, client: BlockingTransport, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: AsyncTransport, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)


class listing(_Method, Generic[P, R]):
    """An iterator that fetches each page when it gets there."""

    def __init__(self, build: Callable[Concatenate[Any, P], Pages[R]]) -> None:
        super().__init__(build, "walk")

    @overload
    def __get__(self, client: BlockingTransport, owner: type) -> Callable[P, Iterator[R]]: ...
    @overload
    def __get__(self, client: AsyncTransport, owner: type) -> Callable[P, AsyncIterator[R]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)


class InStore(Protocol[P, R_co]):
    """A method that takes the store first, or leaves it to `bind`."""

    @overload
    def __call__(self, store: str, *args: P.args, **kwargs: P.kwargs) -> R_co: ...
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class store_call(_Method, Generic[P, R]):
    """A `call` whose store may be left out."""

    def __init__(self, build: Callable[Concatenate[Any, str, P], Call[R]]) -> None:
        super().__init__(_with_bound_store(build), "send")

    @overload
    def __get__(self, client: BlockingTransport, owner: type) -> InStore[P, R]: ...
    @overload
    def __get__(self, client: AsyncTransport, owner: type) -> InStore[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)


class store_listing(_Method, Generic[P, R]):
    """A `listing` whose store may be left out."""

    def __init__(self, build: Callable[Concatenate[Any, str, P], Pages[R]]) -> None:
        super().__init__(_with_bound_store(build), "walk")

    @overload
    def __get__(self, client: BlockingTransport, owner: type) -> InStore[P, Iterator[R]]: ...
    @overload
    def __get__(self, client: AsyncTransport, owner: type) -> InStore[P, AsyncIterator[R]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)


def _with_bound_store(build: Callable[..., R]) -> Callable[..., R]:
    signature = inspect.signature(build)

    @functools.wraps(build)
    def completed(client: Any, /, *args: Any, **kwargs: Any) -> R:
        if not _leaves_out_store(signature, args, kwargs):
            return build(client, *args, **kwargs)
        if client.bound_store is None:
            raise InvalidParameter("store", "must be the first argument, as catalog.schema.name, or be set by bind")
        return build(client, client.bound_store, *args, **kwargs)

    return completed


def _leaves_out_store(signature: inspect.Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    def fits(*before: None) -> bool:
        try:
            signature.bind(*before, *args, **kwargs)
        except TypeError:
            return False
        return True

    if not fits(None, None):
        return False
    # The number of arguments decides, so a query may look like a store's name. Only where both forms fit, as
    # `create_entry(store, path)` and `create_entry(path, contents)` do, is the first looked at: a path has a slash.
    return not (fits(None) and isinstance(args[0], str) and _STORE_NAME.fullmatch(args[0]))
