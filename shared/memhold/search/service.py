"""Searching a scope's entries."""

from collections.abc import Sequence

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.entries.records import StoredEntry
from memhold.entries.replies import reply_cost, to_reply
from memhold.entries.repository import EntryRepository
from memhold.paging import REPLY_BUDGET, page_size, text_cost
from memhold.scopes.space import Space
from memhold.search.models import DEFAULT_TOP_K, MAX_TOP_K, FoundEntry, SearchEntries, SearchResult, SearchResults

_RESULT_COST = 100


class SearchService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)

    def search(self, caller: Caller, full_name: str | None, request: SearchEntries) -> SearchResults:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        if access.space is None:
            return SearchResults(results=[])
        # Here, so that a function's start-up does not pay for numpy until a search comes.
        from memhold.search.finder import Finder

        count = page_size(request.top_k, default=DEFAULT_TOP_K, cap=MAX_TOP_K)
        hits = self._backend.service(Finder).find(access.space, request.query, request.path_prefix or "", count)
        scores = {entry.path: score for entry, score in hits}
        found = self._within_budget(access, access.space, [entry for entry, _ in hits])
        return SearchResults(results=[SearchResult(memory_entry=entry, score=scores[entry.path]) for entry in found])

    def _within_budget(self, access: ScopeAccess, space: Space, entries: Sequence[StoredEntry]) -> list[FoundEntry]:
        """The first entries come with their contents, for as long as the reply has room."""
        budget = REPLY_BUDGET - sum(reply_cost(access, entry, contents=False) + _RESULT_COST for entry in entries)
        found: list[FoundEntry] = []
        for entry in self._entries.with_contents(space, entries):
            budget -= text_cost(entry.contents)
            if budget < 0:
                rest = entries[[each.path for each in entries].index(entry.path) :]
                return found + [_found(access, each, omitted=True) for each in rest]
            found.append(_found(access, entry))
        return found


def _found(access: ScopeAccess, entry: StoredEntry, *, omitted: bool = False) -> FoundEntry:
    reply = to_reply(access, entry, contents=not omitted)
    return FoundEntry(**vars(reply), contents_omitted=(omitted and reply.has_contents) or None)
