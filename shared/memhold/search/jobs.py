"""Search's background jobs, and when they are due."""

from hashlib import sha256

from memhold.backend import Backend
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.space import Space
from memhold.settings import SETTLE_SECONDS


class IndexBacklog(Job, frozen=True, tag="index-backlog"):
    """Go on with a backlog that outlasted its turn on the stream."""

    erases = False
    space: Space


class TidyIndex(Job, frozen=True, tag="tidy-index"):
    """Do the large merges and remove orphans. With `scrub`, also rewrite every segment that holds dead text."""

    space: Space
    scrub: bool = False
    resuming: bool = False

    @property
    def erases(self) -> bool:
        """A plain merge may drop dead text too, but whatever killed that text has also queued a scrub."""
        return self.scrub


class EmbedMissing(Job, frozen=True, tag="embed-missing"):
    erases = False
    space: Space


def queue_now(backend: Backend, job: Job) -> None:
    backend.table.write_many(put=[backend.service(JobQueue).put(job).row])


def queue_scrub(backend: Backend, space: Space) -> None:
    # The wait lets every indexer that has read the dead text finish first.
    wait, period = (5, 30) if backend.settings.embedded else (SETTLE_SECONDS, 12 * 3600)
    _queue_once_a_period(backend, TidyIndex(space, scrub=True), wait, period)


def queue_embedding(backend: Backend, space: Space) -> None:
    wait, period = (10, 10) if backend.settings.embedded else (60, 300)
    _queue_once_a_period(backend, EmbedMissing(space), wait, period)


def _queue_once_a_period(backend: Backend, job: Job, wait_seconds: int, period_seconds: int) -> None:
    """Every call in one period writes the same row. Each space has its own phase, which spreads the load."""
    name = sha256(repr(job).encode()).hexdigest()[:24]
    earliest = backend.clock() + wait_seconds * 1000
    due = earliest + (int(name, 16) - earliest) % (period_seconds * 1000)
    backend.table.write_many(put=[backend.service(JobQueue).put_at(job, due, name=name).row])
