"""Page sizes, page tokens, and keeping a reply within Lambda's limit."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

import msgspec

from memhold.errors import InvalidParameter

T = TypeVar("T")

# Lambda's limit is 6 MiB. The rest is room for the envelope and the headers.
REPLY_BUDGET = 5_900_000
_CHECK_BYTES = 12
_MAX_CURSOR_BYTES = 1024


def page_size(requested: int | None, *, default: int, cap: int) -> int:
    return min(requested or default, cap)


def json_cost(encoded: bytes) -> int:
    """Return the bytes that this JSON takes in Lambda's reply, where it is a string inside more JSON."""
    return len(encoded) + encoded.count(b'"') + encoded.count(b"\\")


def text_cost(*texts: str | None) -> int:
    return json_cost(msgspec.json.encode(texts))


class PageOf(NamedTuple, Generic[T]):
    items: list[T]
    next_token: str | None = None


def take_page(
    items: Iterable[T], size: int, cost: Callable[[T], int] | None = None, budget: int = REPLY_BUDGET
) -> tuple[list[T], bool]:
    """Return the first items that fit (one always does), and whether there are more."""
    page: list[T] = []
    for item in items:
        budget -= cost(item) if cost else 0
        if len(page) == size or (page and budget < 0):
            return page, True
        page.append(item)
    return page, False


class PageTokens:
    """Turns a position into a page token that only the same listing accepts.

    The check needs no secret: a forged token can only name a position in a listing that the caller may read anyway.
    """

    def __init__(self, *identity: object, field: str = "page_token") -> None:
        self._identity = msgspec.json.encode(identity)
        self._field = field

    def page(
        self, items: Iterable[T], size: int, cursor_of: Callable[[T], str], cost: Callable[[T], int] | None = None
    ) -> PageOf[T]:
        page, more = take_page(items, size, cost)
        return PageOf(page, self.token(cursor_of(page[-1])) if more else None)

    def token(self, cursor: str) -> str:
        encoded = cursor.encode()
        return base64.urlsafe_b64encode(self._check(encoded) + encoded).decode().rstrip("=")

    def cursor(self, token: str | None, *, prefix: str = "") -> str | None:
        """Return the position, which starts with `prefix` and fits a sort key, or None for the first page."""
        if not token:
            return None
        try:
            encoded = base64.urlsafe_b64decode(token + "==")[_CHECK_BYTES:]
            cursor = encoded.decode()
        except ValueError:
            raise self.refusal() from None
        if self.token(cursor) != token or not 0 < len(encoded) <= _MAX_CURSOR_BYTES or not cursor.startswith(prefix):
            raise self.refusal()
        return cursor

    def refusal(self) -> InvalidParameter:
        return InvalidParameter(self._field, "is not a token of this listing; start again without it")

    def _check(self, cursor: bytes) -> bytes:
        return hashlib.blake2b(self._identity + cursor, digest_size=_CHECK_BYTES).digest()
