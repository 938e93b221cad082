"""A request described as data, so that the blocking client and the async one can both send it."""

import enum
import json
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final, Generic, Self, TypeVar
from urllib.parse import quote

import pydantic_core

from memhold.errors import InvalidParameter

R = TypeVar("R")
T = TypeVar("T")

_PLACEHOLDER = re.compile(r"\{\w+\}")


class Unset(enum.Enum):
    """The default of an argument for which None is a value of its own, or a mistake."""

    UNSET = enum.auto()

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET


@dataclass(frozen=True)
class Call(Generic[R]):
    method: str
    path: str
    # Turns the reply's bytes into the result.
    parse: Callable[[bytes], R]
    query: Mapping[str, Any] = field(default_factory=dict)
    # Sent as JSON, or as it is if it is bytes.
    body: Mapping[str, Any] | bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    # Whether it may be sent again after a lost reply, as a GET and a call with an idempotency key always may.
    repeatable: bool = False

    def with_query(self, **more: Any) -> Self:
        return replace(self, query={**self.query, **more})


def by_page_token(call: Call[Any], page: Any) -> Call[Any] | None:
    return call.with_query(page_token=page.next_page_token) if page.next_page_token else None


@dataclass(frozen=True)
class Pages(Generic[T]):
    """A listing: its first call, the items of a page, and the call for the page after it."""

    first: Call[Any]
    items: Callable[[Any], Iterable[T]]
    following: Callable[[Call[Any], Any], Call[Any] | None] = by_page_token


def nothing(reply: bytes) -> None:
    """Parse a reply that says nothing. It must still be JSON: some other server's page is no proof of a delete."""
    json.loads(reply)


def fill(template: str, **ids: str) -> str:
    """Put ids into a path's placeholders, in order."""
    for name, value in ids.items():
        # Escaping is not enough for these: httpx resolves dots, and servers decode a path, on Lambda twice, before
        # they route it. Deleting the item ".." would delete its conversation. No real id holds one of them.
        if not isinstance(value, str) or not value.strip(".") or "/" in value or "%" in value:
            raise InvalidParameter(name, "must be an id: not empty, not only dots, and without '/' or '%'")
    values = iter(ids.items())
    return _PLACEHOLDER.sub(lambda _: escape(*next(values)), template)


def escape(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidParameter(name, "must be a string")
    try:
        return quote(value, safe="")
    except UnicodeEncodeError:
        raise InvalidParameter(name, "must be valid Unicode") from None


def to_json(name: str, value: object) -> bytes:
    try:
        return pydantic_core.to_json(value)
    except (pydantic_core.PydanticSerializationError, UnicodeEncodeError):
        raise InvalidParameter(name, "must hold only JSON values and valid Unicode") from None


def given(**fields: Any) -> dict[str, Any]:
    """Leave out the arguments that are None."""
    return {name: value for name, value in fields.items() if value is not None}


def nullable(**fields: Any) -> dict[str, Any]:
    """Leave out the arguments that are UNSET. None is sent as null."""
    return {name: value for name, value in fields.items() if value is not UNSET}


def limits(**fields: Any) -> dict[str, Any]:
    """Leave out the arguments that are UNSET, where each narrows a call: a user id that came out as None must not."""
    for name, value in fields.items():
        if value is None or value == "":
            raise InvalidParameter(name, "must not be None or empty: leave it out for a call that is not limited by it")
    return nullable(**fields)


def idempotent(key: str | None) -> dict[str, str]:
    """Return the header that makes a write safe to send again."""
    return {"Idempotency-Key": secrets.token_hex(16) if key is None else escape("idempotency_key", key)}
