"""Backing off, and running an optimistic write until it wins."""

import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from memhold.deadlines import Deadline, time_left
from memhold.storage.table.base import Conflict

T = TypeVar("T")

CONFLICT_PATIENCE_SECONDS = 15.0


def attempts(patience: float, *, first_pause: float, longest_pause: float) -> Iterator[None]:
    """Yield once for each attempt, with a random and growing pause between, for about `patience` seconds."""
    give_up = Deadline(time_left(patience))
    pause = first_pause
    yield
    while not give_up.has_passed:
        time.sleep(random.uniform(0, pause))
        pause = min(2 * pause, longest_pause)
        yield


def retry_conflicts(attempt: Callable[[], T]) -> T:
    """Call `attempt`, which reads and then writes conditionally, until no other writer gets in between."""
    for _ in attempts(CONFLICT_PATIENCE_SECONDS, first_pause=0.004, longest_pause=0.2):
        try:
            return attempt()
        except Conflict:
            continue
    raise Conflict("still in conflict")
