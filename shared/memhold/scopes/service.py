"""Listing a store's scopes, and erasing one."""

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.paging import Listing, page_size, take_page
from memhold.scopes.models import Erased, ListedScope, ListScopes, ScopePage
from memhold.scopes.repository import ScopeRepository

_PAGE = 1000


class ScopeService:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._scopes = backend.service(ScopeRepository)
        self._leases = backend.leases

    def list(self, caller: Caller, full_name: str, request: ListScopes) -> ScopePage:
        access = self._gate.open_store(caller, full_name, Privilege.READ)
        listing = Listing("scopes", access.store.id, request.prefix)
        after = listing.cursor(request.page_token, prefix=request.prefix)
        if bound := access.identity.confine_scope():
            found = bound.startswith(request.prefix) and self._scopes.find(access.store.id, bound)
            return ScopePage(scopes=[ListedScope(scope=bound)] if found else [])
        size = page_size(request.page_size, default=_PAGE, cap=_PAGE)
        # Each of the registry's shards holds a part of the page, so none needs to be read for a whole one.
        spaces = self._scopes.spaces(access.store.id, prefix=request.prefix, after=after, batch=size // 4 + 10)
        page, more = take_page(spaces, size)
        return ScopePage(
            scopes=[ListedScope(scope=space.scope) for space in page],
            next_page_token=listing.token(page[-1].scope) if more else None,
        )

    def erase(self, caller: Caller, full_name: str, scope: str) -> Erased:
        # An end user's own token may erase that user. A header cannot stand in for it: any writer can send one.
        own_token = self._gate.identify(caller).token.scope == scope
        access = self._gate.open_scope(caller, full_name, scope, Privilege.WRITE if own_token else Privilege.MANAGE)
        existed = self._scopes.erase(access.store.id, scope)
        self._leases.wait_out()
        return Erased(existed=existed)
