"""Searching one source, and what that asks of the worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Generic

from memhold.deadlines import Deadline, OutOfTime
from memhold.search.index import jobs
from memhold.search.index.keys import index_partition
from memhold.search.models import DEFAULT_TOP_K, MAX_TOP_K
from memhold.search.source import D, Source
from memhold.storage.backend import Backend
from memhold.storage.jobs.purge import drop_range
from memhold.storage.jobs.queue import Job, JobHandler
from memhold.storage.space import Space
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes
from memhold.wire.paging import page_size

if TYPE_CHECKING:
    from memhold.search.engine import Engine


@dataclass
class Search(Generic[D]):
    backend: Backend
    source: Source[D]
    scopes: Scopes

    @cached_property
    def engine(self) -> "Engine[D]":
        # Here, so that neither a function's start nor an idle sweep pays for numpy.
        from memhold.search.engine import Engine

        return Engine(self.backend, self.source, self.scopes)

    def find(
        self, access: ScopeAccess, query: str, path_prefix: str | None, top_k: int | None
    ) -> list[tuple[D, float]]:
        """Return the best documents and their scores. Large contents are not loaded."""
        count = page_size(top_k, default=DEFAULT_TOP_K, cap=MAX_TOP_K)
        return self.engine.finder.find(access.space, query, path_prefix or "", count) if access.space else []

    def loaded(self, access: ScopeAccess, found: Iterable[D]) -> Iterator[D]:
        """Load their contents, lazily. One that was deleted meanwhile is left out."""
        return self.source.with_contents(access.space, found) if access.space else iter(())

    def index_pending(self, space: Space, deadline: Deadline) -> None:
        try:
            self.engine.indexer.catch_up(space, deadline)
        except OutOfTime:
            self.backend.jobs.add(jobs.IndexBacklog(space))

    def purge(self, space: Space, deadline: Deadline) -> None:
        jobs.cancel_upkeep(self.backend, space)
        drop_range(self.backend.index, index_partition(space), "", deadline)

    def job_handlers(self) -> dict[type[Job], JobHandler]:
        return {
            jobs.IndexBacklog: lambda job, deadline: self.engine.indexer.catch_up(job.space, deadline),
            jobs.TidyIndex: lambda job, deadline: self.engine.upkeep.tidy(job, deadline),
            jobs.ResetIndex: lambda job, deadline: self.engine.recovery.reset(job),
            jobs.EmbedMissing: lambda job, deadline: self.engine.rebuilder.embed_missing(job, deadline),
        }
