"""Timing calls, and giving several contestants equal turns."""

import os
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")

# Makes one call for each input, and returns their times in milliseconds.
Turn = Callable[[Sequence[T]], list[float]]

# Lets the last contestant's threads stop spinning before the next one starts.
_PAUSE_SECONDS = 0.05


class Times(NamedTuple):
    p50: float
    p95: float

    @classmethod
    def of(cls, milliseconds: Sequence[float]) -> "Times":
        return cls(statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20, method="inclusive")[-1])


class StealMeter:
    """Adds up how long a hypervisor kept the CPUs from running during some turns. Only Linux tells."""

    def __init__(self) -> None:
        self._stolen = self._elapsed = 0.0

    def around(self, turn: Turn[T]) -> Turn[T]:
        def metered(inputs: Sequence[T]) -> list[float]:
            stolen, started = _stolen_seconds(), time.perf_counter()
            times = turn(inputs)
            self._stolen += _stolen_seconds() - stolen
            self._elapsed += time.perf_counter() - started
            return times

        return metered

    @property
    def share(self) -> float:
        return self._stolen / self._elapsed


def _stolen_seconds() -> float:
    stat = Path("/proc/stat")
    return int(stat.read_text().split()[8]) / os.sysconf("SC_CLK_TCK") if stat.exists() else 0


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def each_timed(call: Callable[[T], object], inputs: Iterable[T]) -> list[float]:
    return [timed(partial(call, each)) for each in inputs]


def in_turns(contestants: Mapping[str, Turn[T]], inputs: Sequence[T], *, per_round: int) -> dict[str, Times]:
    """All get the same inputs. The first round warms up and is dropped, and each round starts with another one."""
    names = deque(contestants)
    times: dict[str, list[float]] = {name: [] for name in names}
    for start in range(0, len(inputs), per_round):
        for name in names:
            time.sleep(_PAUSE_SECONDS)
            times[name] += contestants[name](inputs[start : start + per_round])
        names.rotate()
    return {name: Times.of(milliseconds[per_round:]) for name, milliseconds in times.items()}
