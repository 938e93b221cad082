"""The jobs that reach across every feature of a store or a scope."""

from itertools import islice

from msgspec.structs import replace

from memhold.access.grant_repository import grants_partition
from memhold.access.privileges import store_securable
from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.jobs.purge import drop_range
from memhold.jobs.queue import JobQueue
from memhold.scopes.repository import PurgeSpace, ScopeRepository
from memhold.scopes.space import Section
from memhold.search.jobs import CheckIndexes
from memhold.search.work import check_index
from memhold.stores.repository import ApplyRetention, PurgeStore, StoreRepository
from memhold.worker import features

_SCOPES_PER_STEP = 100


def purge_space(backend: Backend, job: PurgeSpace, deadline: Deadline) -> None:
    # Entries and markers first, so that an indexer that is late has nothing to build a new segment from.
    for partition in (job.space.id, job.space.partition(Section.PENDING)):
        drop_range(backend.table, partition, "", deadline)
    for purge in features.ON_PURGE:
        purge(backend, job.space, deadline)
    for section in Section:
        drop_range(backend.table, job.space.partition(section), "", deadline)


def purge_store(backend: Backend, job: PurgeStore, deadline: Deadline) -> None:
    """Erase each scope, which gives it a purge of its own."""
    drop_range(backend.table, grants_partition(store_securable(job.store_id)), "", deadline)
    scopes = backend.service(ScopeRepository)
    for space in scopes.spaces(job.store_id):
        scopes.erase(job.store_id, space.scope)
        deadline.check()


def apply_retention(backend: Backend, job: ApplyRetention, deadline: Deadline) -> ApplyRetention | None:
    queue = backend.service(JobQueue)
    spaces = list(
        islice(backend.service(ScopeRepository).spaces(job.store_id, after=job.after_scope), _SCOPES_PER_STEP)
    )
    jobs = [make(job.store_name, space) for space in spaces for make in features.ON_RETENTION_CHANGE]
    backend.table.write_many(put=[queue.put(each).row for each in jobs])
    return replace(job, after_scope=spaces[-1].scope) if len(spaces) == _SCOPES_PER_STEP else None


def check_indexes(backend: Backend, job: CheckIndexes, deadline: Deadline) -> CheckIndexes | None:
    for store in backend.service(StoreRepository).walk():
        if store.full_name >= job.store_name:
            after = job.after_scope if store.full_name == job.store_name else None
            for space in backend.service(ScopeRepository).spaces(store.id, after=after):
                check_index(backend, space)
                if deadline.has_passed:
                    return CheckIndexes(store.full_name, space.scope)
    return None
