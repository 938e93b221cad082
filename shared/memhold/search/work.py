"""What search asks of the worker. Each part is imported when first needed, so that an idle sweep loads no numpy."""

from memhold.backend import Backend
from memhold.deadlines import Deadline, OutOfTime
from memhold.jobs.purge import drop_range
from memhold.scopes.space import Space
from memhold.search.jobs import EmbedMissing, IndexBacklog, ResetIndex, TidyIndex, cancel_upkeep, queue_now
from memhold.search.keys import index_partition


def index_pending(backend: Backend, space: Space, deadline: Deadline) -> None:
    try:
        index_backlog(backend, IndexBacklog(space), deadline)
    except OutOfTime:
        queue_now(backend, IndexBacklog(space))


def index_backlog(backend: Backend, job: IndexBacklog, deadline: Deadline) -> None:
    from memhold.search.indexer import Indexer

    backend.service(Indexer).catch_up(job.space, deadline)


def tidy_index(backend: Backend, job: TidyIndex, deadline: Deadline) -> TidyIndex | None:
    from memhold.search.upkeep import Upkeep

    return backend.service(Upkeep).tidy(job, deadline)


def embed_missing(backend: Backend, job: EmbedMissing, deadline: Deadline) -> None:
    from memhold.search.rebuild import Rebuilder

    backend.service(Rebuilder).embed_missing(job.space, deadline)


def reset_index(backend: Backend, job: ResetIndex, deadline: Deadline) -> None:
    from memhold.search.recovery import Recovery

    backend.service(Recovery).reset(job)


def check_index(backend: Backend, space: Space) -> None:
    from memhold.search.recovery import Recovery

    backend.service(Recovery).check(space)


def purge_index(backend: Backend, space: Space, deadline: Deadline) -> None:
    cancel_upkeep(backend, space)
    drop_range(backend.index, index_partition(space), "", deadline)
