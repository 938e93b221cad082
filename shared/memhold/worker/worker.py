"""What the indexer and the sweeper do, on Lambda and on a laptop alike."""

from collections.abc import Iterator, Sequence

from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.entries.history import tidy_expired_version
from memhold.entries.pending import marked_space
from memhold.entries.records import is_entry_key
from memhold.entries.transaction import tidy_expired_entry, tidy_expired_trash
from memhold.itemlog.expiry import Expiry
from memhold.itemlog.records import is_timer
from memhold.jobs.queue import is_job
from memhold.jobs.runner import JobRunner
from memhold.logs import log_failure
from memhold.scopes.repository import PurgeSpace, ScopeRepository
from memhold.scopes.space import Section, Space
from memhold.search.jobs import CheckIndexes
from memhold.stores.repository import ApplyRetention, PurgeStore, StoreRepository
from memhold.table.base import Change
from memhold.worker import features, store_jobs

# The most that the stream gives one job or one scope, since the records behind it wait. The sweeper does the rest.
SLICE_SECONDS = 5.0


class Worker:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.jobs = JobRunner(
            backend,
            {
                **features.JOB_HANDLERS,
                PurgeSpace: store_jobs.purge_space,
                PurgeStore: store_jobs.purge_store,
                ApplyRetention: store_jobs.apply_retention,
                CheckIndexes: store_jobs.check_indexes,
            },
        )

    def handle(self, changes: Sequence[Change]) -> list[Change]:
        """Act on stream records, in any order and any number of times. Return those that failed, to be tried again."""
        failed = []
        visited: set[Space] = set()
        for change in changes:
            try:
                self.handle_one(change, visited)
            except Exception as error:
                log_failure("a stream record", error)
                failed.append(change)
        return failed

    def sweep(self, seconds: float) -> int:
        """Run the jobs that are due, for about that long. Return how many were started."""
        return self.jobs.run_due(Deadline(seconds), slice_seconds=SLICE_SECONDS)

    def spaces(self) -> Iterator[Space]:
        """Walk every scope of every store."""
        for store in self._backend.service(StoreRepository).walk():
            yield from self._backend.service(ScopeRepository).spaces(store.id)

    def repair(self, space: Space) -> None:
        """Do in one space what lost stream records left undone."""
        for repair in features.ON_REPAIR:
            repair(self._backend, space)

    def handle_one(self, change: Change, visited: set[Space]) -> None:
        """A batch shares `visited`: one pass covers all of a space's markers, however many records name them."""
        if change.expired:
            if is_entry_key(change.key):
                tidy_expired_entry(self._backend, change.expired)
            elif change.key.partition.startswith(f"{Section.TRASH}#"):
                tidy_expired_trash(self._backend, change.expired)
            elif change.key.partition.startswith(f"{Section.HISTORY}#"):
                tidy_expired_version(self._backend, change.expired)
            elif is_timer(change.key):
                self._backend.service(Expiry).fire(change.expired)
        elif is_job(change.key):
            self.jobs.run_if_due(change.key, Deadline(SLICE_SECONDS))
        elif (space := marked_space(change.key)) and space not in visited:
            visited.add(space)
            for work in features.ON_PENDING:
                work(self._backend, space, Deadline(SLICE_SECONDS))
