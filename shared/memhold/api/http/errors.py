"""Errors as HTTP."""

from typing import Self

from starlette.responses import Response

from memhold import errors
from memhold.logs import log_failure
from memhold.storage.table.base import Conflict, StorageFull, Throttled, Unavailable
from memhold.wire.fields import Model


class ErrorForm(Model):
    """The body of a protocol's errors."""

    @classmethod
    def of(cls, error: errors.MemholdError, kind: str) -> Self:
        raise NotImplementedError


class FlatError(ErrorForm):
    """Databricks' fields and OpenAI's, side by side. A `detail` key or a nested `error` would break databricks-sdk."""

    error_code: str
    message: str
    type: str
    code: str
    param: str | None

    @classmethod
    def of(cls, error: errors.MemholdError, kind: str) -> Self:
        return cls(error_code=error.error_code, message=error.message, type=kind, code=error.code, param=error.param)


class MethodNotAllowed(errors.MemholdError):
    error_code = "METHOD_NOT_ALLOWED"


class DiskFull(errors.MemholdError):
    error_code = "STORAGE_FULL"


# The status, and OpenAI's name for the kind.
_KINDS: dict[type[errors.MemholdError], tuple[int, str]] = {
    errors.InvalidParameter: (400, "invalid_request_error"),
    errors.Unauthenticated: (401, "authentication_error"),
    errors.PermissionDenied: (403, "permission_error"),
    errors.NotFound: (404, "not_found_error"),
    MethodNotAllowed: (405, "invalid_request_error"),
    errors.AlreadyExists: (409, "conflict_error"),
    errors.Aborted: (409, "conflict_error"),
    errors.BodyTooLarge: (413, "invalid_request_error"),
    errors.ResourceExhausted: (429, "rate_limit_error"),
    errors.MemholdError: (500, "server_error"),
    errors.TemporarilyUnavailable: (503, "server_error"),
    DiskFull: (507, "server_error"),
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
    # OpenAI's SDKs retry these by default. After a 500 that could repeat a write, and the others would only fail again.
    409: {"x-should-retry": "false"},
    500: {"x-should-retry": "false"},
    507: {"x-should-retry": "false"},
}


def to_public_error(error: Exception) -> errors.MemholdError:
    """Say what a failure means to the caller, and log it if an operator should know."""
    if isinstance(error, errors.MemholdError):
        return error
    if isinstance(error, Throttled | Conflict):
        return errors.ResourceExhausted("the database is busy and nothing was written; retry shortly")
    log_failure("a request", error)
    if isinstance(error, Unavailable):
        return errors.TemporarilyUnavailable("the database cannot be reached and nothing was written; retry shortly")
    if isinstance(error, StorageFull):
        return DiskFull("the server's disk is full and nothing was written; free some space and retry")
    return errors.MemholdError("the server failed; if this was a write, it may or may not have been applied")


def error_response(
    failure: Exception, form: type[ErrorForm] = FlatError, headers: dict[str, str] | None = None
) -> Response:
    error = to_public_error(failure)
    status, kind = _KINDS[next(base for base in type(error).__mro__ if base in _KINDS)]
    body = form.of(error, kind).model_dump_json()
    return Response(body, status, _HEADERS.get(status, {}) | (headers or {}), "application/json")
