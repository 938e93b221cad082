"""A time by which some work has to stop."""

import time


class OutOfTime(Exception):
    """The job stays queued, and goes on later."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    def check(self) -> None:
        """Call between steps whose work is kept."""
        if self.seconds_left <= 0:
            raise OutOfTime
