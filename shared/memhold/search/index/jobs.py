"""Search's background jobs, and when they are due."""

from hashlib import sha256

from memhold.settings import SETTLE_SECONDS
from memhold.storage.backend import Backend
from memhold.storage.jobs.queue import Job
from memhold.storage.space import Space
from memhold.storage.table.base import Row


class IndexBacklog(Job, frozen=True, tag="index-backlog"):
    """Go on with a backlog that outlasted its turn on the stream."""

    space: Space


class TidyIndex(Job, frozen=True, tag="tidy-index"):
    """Do the large merges and remove orphans. With `scrub`, also rewrite every segment that holds dead text."""

    space: Space
    scrub: bool = False
    resuming: bool = False
    # Whether a user has deleted some of that text, so that it must leave the disk too.
    erases: bool = True


class ResetIndex(Job, frozen=True, tag="reset-index"):
    """Start a space's index again, if it still lists this segment, which cannot be read."""

    space: Space
    segment_id: str | None = None


class CheckIndexes(Job, frozen=True, tag="check-indexes"):
    """Have each scope that lacks an index indexed again, before a search has to wait for that."""

    store_name: str = ""
    after_scope: str | None = None


class EmbedMissing(Job, frozen=True, tag="embed-missing"):
    # An embedder may charge for each text. The scope's next write queues this again.
    claim_seconds = 330
    most_attempts = 5
    space: Space


# In seconds: how long each job waits, and its period. A scrub waits for every indexer that has read the dead text.
_AWS_SCHEDULE = {TidyIndex: (SETTLE_SECONDS, 12 * 3600), EmbedMissing: (60, 300)}
_EMBEDDED_SCHEDULE = {TidyIndex: (5, 30), EmbedMissing: (10, 10)}


def queue_scrub(backend: Backend, space: Space, *, erases: bool) -> None:
    backend.table.write_many(put=[_once_a_period(backend, TidyIndex(space, scrub=True, erases=erases))])


def queue_embedding(backend: Backend, space: Space) -> None:
    backend.table.write_many(put=[_once_a_period(backend, EmbedMissing(space))])


def cancel_upkeep(backend: Backend, space: Space) -> None:
    """Remove an erased scope's jobs, which hold its id and could wait for hours."""
    jobs = [TidyIndex(space, scrub=True, erases=erases) for erases in (True, False)]
    rows = [_once_a_period(backend, job, periods_ago) for job in [*jobs, EmbedMissing(space)] for periods_ago in (0, 1)]
    if found := backend.table.get_many(row.key for row in rows):
        backend.table.erase(list(found))


def _once_a_period(backend: Backend, job: Job, periods_ago: int = 0) -> Row:
    """Every call in one period gives the same row. Each space has its own phase, which spreads the load."""
    wait_seconds, period_seconds = (_EMBEDDED_SCHEDULE if backend.settings.embedded else _AWS_SCHEDULE)[type(job)]
    name = sha256(repr(job).encode()).hexdigest()[:24]
    earliest = backend.clock() + (wait_seconds - periods_ago * period_seconds) * 1000
    due = earliest + (int(name, 16) - earliest) % (period_seconds * 1000)
    return backend.jobs.put_at(job, due, name=name).row
