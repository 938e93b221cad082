"""Decorators that turn one description of a route into a method of both clients.

The decorated function only builds a `Call` or `Pages`. Looked up on a client, it is sent as well, and the overloads
tell a type checker what comes back: the result from the blocking client, and something to await from the async one.
"""

import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from memhold.client.calls import Call, Pages
from memhold.client.transport import AsyncTransport, BlockingTransport

P = ParamSpec("P")
R = TypeVar("R")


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
