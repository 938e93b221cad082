"""What the indexer and the sweeper do, on Lambda and on a laptop alike. Each kind of memory adds its duties here."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import replace

from memhold.blocks.repository import ExpireRecord, RetainRecords
from memhold.conversations.repository import ExpireConversation, RetainConversations, UnpackItems
from memhold.deadlines import Deadline
from memhold.entries.changes import DropVersions
from memhold.entries.keys import entry_key
from memhold.entries.upkeep import RetainHistory
from memhold.logs import log_failure
from memhold.runtime.job_runner import JobRunner
from memhold.runtime.wiring import Services
from memhold.search.index.jobs import CheckIndexes, ResetIndex
from memhold.storage.itemlog.said import ForgetMessages, forget_some
from memhold.storage.jobs.purge import DropRows, PurgeRows, drop_range, drop_rows
from memhold.storage.jobs.queue import Job, QueuedJob
from memhold.storage.keys import is_job, is_timer, marked_space, markers_partition, sections
from memhold.storage.space import Section, Space
from memhold.storage.table import codec
from memhold.storage.table.base import Change
from memhold.storage.troubles import Trouble
from memhold.tenancy.keys import grants_partition
from memhold.tenancy.privileges import store_securable
from memhold.tenancy.scopes import PurgeSpace
from memhold.tenancy.store_repository import ApplyRetention, PurgeStore
from memhold.tenancy.token_repository import DropTokens

# The most that the stream gives one job or one scope, since the records behind it wait. The sweeper does the rest.
SLICE_SECONDS = 5.0
_SCOPES_PER_STEP = 100

T = TypeVar("T")


class Worker:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._backend = backend = services.backend
        self.jobs = JobRunner(
            backend,
            {
                DropRows: partial(drop_rows, backend.table),
                PurgeRows: partial(drop_rows, backend.table),
                DropTokens: services.tokens.rows.drop,
                PurgeSpace: self._purge_space,
                PurgeStore: self._purge_store,
                ApplyRetention: self._apply_retention,
                DropVersions: services.entry_upkeep.drop_versions,
                RetainHistory: services.entry_upkeep.retain,
                UnpackItems: services.conversation_rows.unpack,
                ExpireConversation: services.conversation_expiry.expire,
                RetainConversations: services.conversation_expiry.retain,
                ExpireRecord: services.block_expiry.expire,
                RetainRecords: services.block_expiry.retain,
                ForgetMessages: self._forget_messages,
                CheckIndexes: self._check_indexes,
                **services.search.job_handlers(),
            },
        )

    def handle(self, records: Sequence[T], read: Callable[[Any], Change | None] = lambda change: change) -> list[T]:
        """Act on stream records, in any order and any number of times. Return those that failed, to be tried again."""
        failed = []
        # One pass covers all of a space's markers, however many records name them.
        visited: set[Space] = set()
        for record in records:
            try:
                if change := read(record):
                    self._handle_one(change, visited)
            except Exception as error:
                log_failure("a stream record", error)
                self._backend.troubles.set(Trouble.FailedRecords)
                failed.append(record)
        return failed

    def _handle_one(self, change: Change, visited: set[Space]) -> None:
        if change.expired and is_timer(change.key):
            self._backend.jobs.add(codec.decode(change.expired.data, QueuedJob))
        elif change.expired:
            self._services.entry_upkeep.tidy_expired(change.expired)
        elif is_job(change.key):
            self.jobs.run_if_due(change.key, Deadline(SLICE_SECONDS))
        elif (space := marked_space(change.key)) and space not in visited:
            visited.add(space)
            self._services.search.index_pending(space, Deadline(SLICE_SECONDS))

    def sweep(self, seconds: float) -> int:
        """Run the jobs that are due, for about that long. Return how many were started."""
        return self.jobs.run_due(Deadline(seconds), slice_seconds=SLICE_SECONDS)

    def spaces(self) -> Iterator[Space]:
        """Walk every scope of every store."""
        for store in self._services.store_rows.walk():
            yield from self._services.scopes.spaces(store.id)

    def repair(self, space: Space) -> None:
        """Do in one space what lost stream records left undone."""
        self._services.entry_upkeep.repair(space)
        self._backend.jobs.add(RetainConversations(space), RetainRecords(space))

    def _purge_space(self, job: PurgeSpace, deadline: Deadline) -> None:
        table, space = self._backend.table, job.space
        # Entries and markers first, so that an indexer that is late has nothing to build a new segment from.
        for partition in (entry_key(space, "").partition, *map(markers_partition, space.indexed)):
            drop_range(table, partition, "", deadline)
        for indexed in space.indexed:
            self._services.search.purge(indexed, deadline)
        self._services.conversation_rows.purge(space, deadline)
        for partition in sections(space):
            drop_range(table, partition, "", deadline)

    def _forget_messages(self, job: ForgetMessages, deadline: Deadline) -> ForgetMessages | None:
        return forget_some(self._backend, job) if self._services.scopes.is_live(job.space) else None

    def _purge_store(self, job: PurgeStore, deadline: Deadline) -> None:
        """Erase each scope, which gives it a purge of its own."""
        drop_range(self._backend.table, grants_partition(store_securable(job.store_id)), "", deadline)
        for space in self._services.scopes.spaces(job.store_id):
            self._services.scopes.end(job.store_id, space.scope)
            deadline.check()

    def _apply_retention(self, job: ApplyRetention, deadline: Deadline) -> ApplyRetention | None:
        spaces = list(islice(self._services.scopes.spaces(job.store_id, after=job.after_scope), _SCOPES_PER_STEP))
        jobs: list[Job] = []
        for space in spaces:
            jobs += [RetainHistory(job.store_name, space, None, part) for part in (Section.HISTORY, Section.TRASH)]
            jobs += [RetainConversations(space), RetainRecords(space)]
            jobs += [ResetIndex(space.for_messages)] if job.resets_messages else []
        self._backend.jobs.add(*jobs)
        return replace(job, after_scope=spaces[-1].scope) if len(spaces) == _SCOPES_PER_STEP else None

    def _check_indexes(self, job: CheckIndexes, deadline: Deadline) -> CheckIndexes | None:
        for store in self._services.store_rows.walk():
            if store.full_name >= job.store_name:
                after = job.after_scope if store.full_name == job.store_name else None
                for space in self._services.scopes.spaces(store.id, after=after):
                    for indexed in space.indexed:
                        self._services.search.engine.recovery.check(indexed)
                    if deadline.has_passed:
                        return CheckIndexes(store.full_name, space.scope)
        return None
