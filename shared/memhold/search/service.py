"""Searching a scope's indexes, and what they ask of the worker."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memhold.deadlines import Deadline, OutOfTime
from memhold.search.asking import Found, Question, Wanted
from memhold.search.index import jobs
from memhold.search.index.keys import index_partition
from memhold.search.models import Mode
from memhold.search.source import Sources
from memhold.storage.backend import Backend
from memhold.storage.jobs.purge import drop_range
from memhold.storage.jobs.queue import Job, JobHandler
from memhold.storage.space import Space
from memhold.tenancy.scopes import Scopes
from memhold.wire.filters import Filter

if TYPE_CHECKING:
    from memhold.search.engine import Engine


@dataclass
class Search:
    backend: Backend
    sources: Sources
    scopes: Scopes

    @cached_property
    def engine(self) -> "Engine":
        # Here, so that neither a function's start nor an idle sweep pays for numpy.
        from memhold.search.engine import Engine

        return Engine(self.backend, self.sources, self.scopes)

    def ask(self, text: str, mode: Mode = "hybrid") -> Question:
        return self.engine.finder.ask(text, mode)

    def find(self, space: Space | None, question: Question, wanted: Wanted) -> Found[Any]:
        """Return the best documents. Large contents are not loaded."""
        return self.engine.finder.find(space, question, wanted) if space else Found([])

    def select(self, space: Space, wanted: Filter) -> list[str]:
        """Return the paths that may pass the filter, from the index alone."""
        return self.engine.finder.select(space, wanted)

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
