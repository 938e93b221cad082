"""Logging a failure without the text that caused it."""

import logging
import traceback

logger = logging.getLogger("memhold")


class PlainError(Exception):
    """Its message is Memhold's own, and holds no user's text, so it may be logged."""


def log_failure(doing: str, error: BaseException) -> None:
    """Log the error's kind and stack. Its message stays out, since libraries quote their input there."""
    cause = type(error).__name__
    if isinstance(error, PlainError):
        cause += f" ({error})"
    elif isinstance(reply := getattr(error, "response", None), dict):
        cause += f" ({reply.get('Error', {}).get('Code')})"
    logger.error("%s failed: %s\n%s", doing, cause, "".join(traceback.format_tb(error.__traceback__)))


class SourceOnly(logging.Handler):
    """For libraries, which quote their input: Mangum logs each path, and botocore each row. Keeps only who spoke."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            log_failure(record.name, record.exc_info[1])
        else:
            logger.warning("%s reported a problem at %s:%d", record.name, record.filename, record.lineno)
