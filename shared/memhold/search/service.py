"""Searching a scope's entries."""

from collections.abc import Sequence

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.entries.records import StoredEntry
from memhold.entries.replies import EntryFields, entry_fields, reply_cost
from memhold.entries.repository import EntryRepository
from memhold.paging import REPLY_BUDGET, page_size, text_cost
from memhold.reply import Reply
from memhold.scopes.space import Space
from memhold.search.models import DEFAULT_TOP_K, MAX_TOP_K, SearchEntries, SearchResults

_RESULT_COST = 100


class SearchService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)

    def search(self, caller: Caller, full_name: str | None, request: SearchEntries) -> Reply[SearchResults]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        if access.space is None:
            return Reply({"results": []})
        # Here, so that a function's start-up does not pay for numpy until a search comes.
        from memhold.search.finder import Finder

        count = page_size(request.top_k, default=DEFAULT_TOP_K, cap=MAX_TOP_K)
        hits = self._backend.service(Finder).find(access.space, request.query, request.path_prefix or "", count)
        scores = {entry.path: score for entry, score in hits}
        found = self._within_budget(access, access.space, [entry for entry, _ in hits])
        return Reply({"results": [{"memory_entry": entry, "score": scores[entry.path]} for entry in found]})

    def _within_budget(self, access: ScopeAccess, space: Space, entries: Sequence[StoredEntry]) -> list[EntryFields]:
        """The first entries come with their contents, for as long as the reply has room."""
        # Contents that are stored inline are so short that the most results of a search always fit.
        if not any(entry.blob for entry in entries):
            return [entry_fields(access, entry) for entry in entries]
        budget = REPLY_BUDGET - sum(reply_cost(access, entry, contents=False) + _RESULT_COST for entry in entries)
        found: list[EntryFields] = []
        for entry in self._entries.with_contents(space, entries):
            budget -= text_cost(entry.contents)
            if budget < 0:
                rest = entries[[each.path for each in entries].index(entry.path) :]
                return found + [_without_contents(access, each) for each in rest]
            found.append(entry_fields(access, entry))
        return found


def _without_contents(access: ScopeAccess, entry: StoredEntry) -> EntryFields:
    fields = entry_fields(access, entry, contents=False)
    fields.contents_omitted = fields.has_contents or None
    return fields
