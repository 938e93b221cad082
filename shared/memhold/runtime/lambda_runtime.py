"""What every Lambda function shares: JSON logs that hold no caller's text, and metrics."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aws_lambda_powertools import Logger, single_metric
from aws_lambda_powertools.metrics import MetricUnit

from memhold.deadlines import time_limit
from memhold.logs import SourceOnly, log_failure, logger
from memhold.storage.backend import Backend
from memhold.storage.health import share_troubles

Event = dict[str, Any]
Handler = Callable[[Event, Any], dict[str, Any]]

# Kept back from the function's time: a last connection can take a second to fail, and a revoke waits out a lease.
_SECONDS_TO_ANSWER = 2.5


class InvocationFailed(Exception):
    """Raised in place of the real error, whose message the runtime would log."""


def as_lambda(handle: Handler, backend: Backend) -> Handler:
    """Limit the handler's time, report its troubles, tag its logs, and keep every library's words out of them."""
    logger.propagate = False
    logging.root.handlers = [SourceOnly(logging.WARNING)]
    logging.captureWarnings(True)
    # Powertools takes over the standard logger of this name.
    structured = Logger(service=logger.name)

    def handler(event: Event, context: Any) -> dict[str, Any]:
        # Not `inject_lambda_context`, which logs whole events when an environment variable tells it to.
        structured.append_keys(function_name=context.function_name, function_request_id=context.aws_request_id)
        try:
            seconds = context.get_remaining_time_in_millis() / 1000
            with time_limit(max(seconds - _SECONDS_TO_ANSWER, seconds / 2)):
                try:
                    return handle(event, context)
                finally:
                    _report_troubles(backend)
        except Exception as error:
            log_failure("an invocation", error)
            raise InvocationFailed from None

    return handler


def _report_troubles(backend: Backend) -> None:
    counts = backend.troubles.take_counts()
    for trouble, times in counts.items():
        count(trouble.name, times)
    # The metrics raise the alarm even if the table cannot be written.
    with suppress(Exception):
        share_troubles(backend.table, counts, backend.clock())


def count(name: str, value: int) -> None:
    """Add to a CloudWatch metric. Zero is left out, since a metric is billed only in the hours when it has data."""
    if value:
        with single_metric(name, MetricUnit.Count, value, namespace="Memhold") as metric:
            metric.add_dimension("service", os.environ.get("MEMHOLD_STACK", "memhold"))
