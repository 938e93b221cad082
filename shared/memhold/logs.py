"""Logging a failure without the text that caused it."""

import logging
import traceback

from memhold.table.base import TableError
from memhold.table.codec import UnknownFormat

logger = logging.getLogger("memhold")


def log_failure(doing: str, error: BaseException) -> None:
    """Log the error's kind and stack. Its message stays out, since libraries quote their input there."""
    cause = type(error).__name__
    if isinstance(error, TableError | UnknownFormat):
        cause += f" ({error})"
    elif isinstance(reply := getattr(error, "response", None), dict):
        cause += f" ({reply.get('Error', {}).get('Code')})"
    logger.error("%s failed: %s\n%s", doing, cause, "".join(traceback.format_tb(error.__traceback__)))
