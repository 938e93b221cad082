"""Elapsed time, and the time limit of the request in hand."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class OutOfTime(Exception):
    """The job stays queued, and goes on later."""


class Deadline:
    """It has passed as soon as either clock says so.

    The monotonic clock stands still while Lambda freezes a function or a laptop sleeps, and the wall clock can be set.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._monotonic_start, self._wall_start = time.monotonic(), time.time()

    @property
    def seconds_left(self) -> float:
        # A wall clock that was set back no longer says how long a freeze was, so that counts as time spent too.
        return self._seconds - max(time.monotonic() - self._monotonic_start, abs(time.time() - self._wall_start))

    @property
    def has_passed(self) -> bool:
        return self.seconds_left <= 0

    def check(self) -> None:
        """Call between steps whose work is kept."""
        if self.has_passed:
            raise OutOfTime


_LIMIT: ContextVar[Deadline | None] = ContextVar("time_limit", default=None)


def time_left(at_most: float = math.inf) -> float:
    """Return the seconds that the request in hand may still take. Every wait and retry is bounded by this."""
    limit = _LIMIT.get()
    return max(0, min(at_most, limit.seconds_left)) if limit else at_most


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Bound all that runs inside. A limit inside another can only shorten it."""
    outer = _LIMIT.set(Deadline(time_left(seconds)))
    try:
        yield
    finally:
        _LIMIT.reset(outer)
