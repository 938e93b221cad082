"""Retrying DynamoDB calls, and saying truthfully what a failure left behind."""

from collections.abc import Callable, Iterator
from typing import Any

from botocore import exceptions

from memhold.deadlines import time_left
from memhold.storage.table.base import Conflict, OutcomeUnknown, TableError, Throttled, Unavailable
from memhold.storage.table.retry import attempts

PATIENCE_SECONDS = 6.0
_SHORTEST_ATTEMPT_SECONDS = 0.05

_THROTTLES = {
    "ProvisionedThroughputExceededException",
    "ThrottlingException",
    "RequestLimitExceeded",
    "LimitExceededException",
}
_CANCELLED_BY_THROTTLE = {"ThrottlingError", "ProvisionedThroughputExceeded"}
_CANCELLED_BY_CONFLICT = {"ConditionalCheckFailed", "TransactionConflict"}


def backoff() -> Iterator[None]:
    return attempts(PATIENCE_SECONDS, first_pause=0.025, longest_pause=1.0)


def call(operation: Callable[..., Any], **request: Any) -> Any:
    """Send the same request until it is answered, refused for good, or patience runs out."""
    failure: TableError = Unavailable("the request ran out of time")
    unanswered = False
    for _ in backoff():
        if time_left() < _SHORTEST_ATTEMPT_SECONDS:
            break
        try:
            return operation(**request)
        except (exceptions.ClientError, exceptions.BotoCoreError) as error:
            failure = _translate(error)
            # An unanswered attempt may yet arrive and apply. Only a failed condition shows that it cannot, so a mere
            # clash with another transaction is no reason to start over with a new token.
            if isinstance(failure, Conflict) and (not unanswered or "ConditionalCheckFailed" in _reasons(error)):
                raise failure from error
            unanswered |= isinstance(failure, OutcomeUnknown)
    if unanswered:
        # Even if later attempts were only throttled: the unanswered one may have been applied.
        raise OutcomeUnknown("no reply") if "TransactItems" in request else Unavailable("no reply")
    raise failure


def until_processed(send: Callable[[list[Any]], list[Any]], batch: list[Any]) -> None:
    """`send` returns what DynamoDB left of the batch.

    Only a reply with no progress is a reason to pause or give up. A partial one is normal: BatchGetItem reads at most
    1 MB of a partition, and an index segment or a large body is many such rows of one partition.
    """
    while batch:
        for _ in backoff():
            if len(left := send(batch)) < len(batch):
                break
        else:
            raise Throttled("a batch stayed unprocessed")
        batch = left


def _reasons(error: Exception) -> set[str]:
    """Return why a transaction was cancelled."""
    return {reason.get("Code") for reason in getattr(error, "response", {}).get("CancellationReasons", [])}


def _translate(error: exceptions.ClientError | exceptions.BotoCoreError) -> TableError:
    """Return what a passing failure means. Any other, such as a missing table or permission, is raised as it is."""
    if isinstance(error, exceptions.EndpointConnectionError | exceptions.ConnectTimeoutError):
        return Unavailable("no connection")
    if isinstance(error, exceptions.HTTPClientError | exceptions.ConnectionError | exceptions.ChecksumError):
        return OutcomeUnknown()
    if isinstance(error, exceptions.ClientError):
        reply: Any = error.response
        code = reply.get("Error", {}).get("Code")
        reasons = _reasons(error)
        if reasons & _CANCELLED_BY_CONFLICT:
            return Conflict("a condition failed, or another transaction held a row")
        if code in _THROTTLES or code == "TransactionConflictException" or reasons & _CANCELLED_BY_THROTTLE:
            return Throttled(code)
        if (
            code == "TransactionInProgressException"
            or reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
        ):
            return OutcomeUnknown()
    raise error
