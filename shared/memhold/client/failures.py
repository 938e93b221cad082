"""What a failed attempt means: the error to raise, and whether another attempt is safe.

MemholdError
  ReplyLost
  TemporarilyUnavailable
    ServerUnreachable
"""

import json
import random
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import httpx

from memhold import errors

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 20.0
_NO_ROUTE = errors.NotFound("route").message

_BY_STATUS: dict[int, type[errors.MemholdError]] = {
    400: errors.InvalidParameter,
    401: errors.Unauthenticated,
    403: errors.PermissionDenied,
    404: errors.NotFound,
    409: errors.AlreadyExists,
    413: errors.BodyTooLarge,
    429: errors.ResourceExhausted,
    503: errors.TemporarilyUnavailable,
}


class ServerUnreachable(errors.TemporarilyUnavailable):
    """No connection could be made. Nothing was written."""


class ReplyLost(errors.MemholdError):
    """The request was sent and no answer came. A write may or may not have been applied."""


class Retry(Enum):
    # Nothing was written.
    ALWAYS = auto()
    # Something may have been.
    IF_REPEATABLE = auto()
    # It would fail in the same way.
    NEVER = auto()


_RETRY_BY_STATUS = {429: Retry.ALWAYS, 503: Retry.ALWAYS, 500: Retry.IF_REPEATABLE}


@dataclass(frozen=True)
class Failure:
    error: errors.MemholdError
    retry: Retry
    retry_after: float = 0.0

    def pause(self, attempt: int, repeatable: bool) -> float | None:
        """Return the seconds to wait before the next attempt, or None if there must be none."""
        if self.retry is Retry.NEVER or (self.retry is Retry.IF_REPEATABLE and not repeatable):
            return None
        backoff = _FIRST_PAUSE_SECONDS * 2.0 ** min(attempt, 10) * random.uniform(0.5, 1)
        return min(self.retry_after + backoff, _LONGEST_PAUSE_SECONDS)


def of_connection(error: httpx.RequestError, url: str) -> Failure:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError):
        return Failure(ServerUnreachable(f"cannot reach {url}: {str(error) or type(error).__name__}"), Retry.ALWAYS)
    return _lost(url, type(error).__name__)


def of_reply(response: httpx.Response, url: str) -> Failure:
    status, body = response.status_code, _json_object(response.content)
    wait = response.headers.get("retry-after", "")
    retry_after = float(wait) if wait.isdecimal() else 0.0
    if status == 404 and body.get("message") == _NO_ROUTE:
        # As when the URL is the one for OpenAI's clients. It says nothing about the caller's data.
        message = f"{url} has no such route; the URL should name the server alone, without a path such as /v1"
        return Failure(errors.MemholdError(message), Retry.NEVER)
    # Block memory's errors are in Sim's form, which has no `error_code`.
    if "error_code" in body or "success" in body:
        kind = errors.Aborted if body.get("error_code") == "ABORTED" else _BY_STATUS.get(status, errors.MemholdError)
        error = kind.worded(str(body.get("message")), body.get("param"), body.get("code"))
        error.error_code = body.get("error_code", kind.error_code)
    elif status in (413, 429):
        error = _BY_STATUS[status].worded(f"a gateway before {url} refused the request (HTTP {status})")
    elif status >= 500:
        # A gateway's own 503 makes no promise: API Gateway sends one when a function runs out of time.
        return _lost(url, f"HTTP {status}")
    else:
        # Least of all a NotFound, which callers take to mean that their data is absent.
        return Failure(not_memhold(url, f"HTTP {status}"), Retry.NEVER)
    return Failure(error, _RETRY_BY_STATUS.get(status, Retry.NEVER), retry_after)


def not_memhold(url: str, sign: str) -> errors.MemholdError:
    return errors.MemholdError(f"{url} did not answer as a Memhold server does ({sign}); check the URL")


def _lost(url: str, cause: str) -> Failure:
    message = f"no reply from {url} ({cause}); if this was a write, it may or may not have been applied"
    return Failure(ReplyLost(message), Retry.IF_REPEATABLE)


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
