import time

import pytest

from memhold import deadlines
from memhold.storage.table import retry
from tests.reliability.world import World


class SkippedPauses:
    """Stands in for `time` where the server backs off, so that running out of patience takes no real time."""

    def __init__(self):
        self.seconds = 0.0
        self.on_pause = lambda: None

    def monotonic(self):
        return time.monotonic() + self.seconds

    def time(self):
        return time.time() + self.seconds

    def sleep(self, seconds):
        # At least a second, which ends a patience in a few attempts.
        self.seconds += max(seconds, 1)
        self.on_pause()


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(retry, "time", skipped := SkippedPauses())
    monkeypatch.setattr(deadlines, "time", skipped)
    return skipped


@pytest.fixture(scope="session")
def _seeded_world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def world(_seeded_world, pauses):
    _seeded_world.reset()
    return _seeded_world
