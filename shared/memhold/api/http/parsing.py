"""Reading a request: its token, its binding, its query and its body."""

from collections.abc import Callable, Container
from typing import Any
from urllib.parse import parse_qsl, unquote_to_bytes

from starlette.datastructures import Headers
from starlette.requests import Request

from memhold.errors import BodyTooLarge, InvalidParameter, Unauthenticated
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import check_name
from memhold.wire.fields import MAX_BODY_BYTES, check_id
from memhold.wire.json_input import parse_object
from memhold.wire.validation import field_name

# OpenAI's clients repeat these, and everything that they could ask for is always included.
_IGNORED_PARAMETERS = ("include", "include[]")


def bearer_or_api_key(headers: Headers) -> str:
    scheme, _, bearer = headers.get("authorization", "").strip().partition(" ")
    token = (bearer if scheme.lower() == "bearer" else "").strip() or headers.get("x-api-key", "").strip()
    if not token:
        raise Unauthenticated("a token is required: send `Authorization: Bearer TOKEN` or `X-API-Key: TOKEN`")
    return token


def read_caller(request: Request, token: str) -> Caller:
    return Caller(
        token,
        store=_header(request, "X-Memory-Store", check_name),
        scope=_header(request, "X-Memory-Scope", check_id),
        idempotency_key=_header(request, "Idempotency-Key", _check_key),
    )


async def read_body(request: Request) -> bytes:
    """Refuse a body past the limit as soon as that shows, without keeping it."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > MAX_BODY_BYTES:
        raise _too_large()
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise _too_large()
        chunks.append(chunk)
    return b"".join(chunks)


def read_fields(query: bytes, body: bytes, known: Container[str]) -> dict[str, Any]:
    """Return the body's fields with the query's. The body is JSON whatever its type: curl's default is a form."""
    fields = parse_object(body) if body.strip() else {}
    # As Latin-1, which keeps the bytes: decoding with replacement would make two different scopes one.
    for raw_name, raw_value in parse_qsl(query.decode("latin-1"), keep_blank_values=True, encoding="latin-1"):
        name = _text(raw_name.encode("latin-1"), "query")
        if name in _IGNORED_PARAMETERS:
            continue
        value, other = _text(raw_value.encode("latin-1"), field_name((name,))), fields.get(name)
        if other is None:
            fields[name] = value
        elif name in known and other != value and (isinstance(other, str) or str(other).lower() != value.lower()):
            raise InvalidParameter(field_name((name,)), "is given twice, with different values")
    return fields


def _header(request: Request, name: str, check: Callable[[str], str]) -> str | None:
    values = set(request.headers.getlist(name))
    if not values:
        return None
    if len(values) > 1:
        raise InvalidParameter(name, "is given twice, with different values")
    try:
        return check(_text(unquote_to_bytes(values.pop().encode("latin-1")), name))
    except ValueError as error:
        raise InvalidParameter(name, str(error)) from None


def _check_key(key: str) -> str:
    if not 0 < len(key) <= 1024:
        raise ValueError("must be 1 to 1,024 characters")
    return key


def _text(data: bytes, field: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise InvalidParameter(field, "must be valid UTF-8") from None


def _too_large() -> BodyTooLarge:
    return BodyTooLarge("body", f"must be at most {MAX_BODY_BYTES:,} bytes")
