"""What every Lambda function shares: JSON logs that hold no caller's text, and metrics."""

import logging
import os
from collections.abc import Callable
from typing import Any

from aws_lambda_powertools import Logger, single_metric
from aws_lambda_powertools.metrics import MetricUnit

from memhold.logs import log_failure, logger

Event = dict[str, Any]
Handler = Callable[[Event, Any], dict[str, Any]]


class InvocationFailed(Exception):
    """Raised in place of the real error, whose message the runtime would log."""


class _SourceOnly(logging.Handler):
    """Libraries quote their input: Mangum logs each path, and botocore each row. Keep only who spoke."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            log_failure(record.name, record.exc_info[1])
        else:
            logger.warning("%s reported a problem at %s:%d", record.name, record.filename, record.lineno)


def as_lambda(handle: Handler) -> Handler:
    """Tag the handler's logs with the invocation, and keep every library's words out of them."""
    logger.propagate = False
    logging.root.handlers = [_SourceOnly(logging.WARNING)]
    logging.captureWarnings(True)
    # Powertools takes over the standard logger of this name.
    structured = Logger(service=logger.name)

    def handler(event: Event, context: Any) -> dict[str, Any]:
        # Not `inject_lambda_context`, which logs whole events when an environment variable tells it to.
        structured.append_keys(function_name=context.function_name, function_request_id=context.aws_request_id)
        try:
            return handle(event, context)
        except Exception as error:
            log_failure("an invocation", error)
            raise InvocationFailed from None

    return handler


def count(name: str, value: int) -> None:
    """Add to a CloudWatch metric. Zero is left out, since a metric is billed only in the hours when it has data."""
    if value:
        with single_metric(name, MetricUnit.Count, value, namespace="Memhold") as metric:
            metric.add_dimension("service", os.environ.get("MEMHOLD_STACK", "memhold"))
