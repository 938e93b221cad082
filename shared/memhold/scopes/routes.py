from memhold.access.caller import Caller
from memhold.scopes.models import Erased, EraseScope, ListScopes, ScopePage
from memhold.scopes.service import ScopeService
from memhold.stores.models import FullName
from memhold.urls import STORE
from memhold.web.router import Router

router = Router("scopes")


@router.get(f"{STORE}/scopes")
def list_scopes(scopes: ScopeService, caller: Caller, full_name: FullName, request: ListScopes) -> ScopePage:
    """List the scopes that have been written to."""
    return scopes.list(caller, full_name, request)


@router.delete(f"{STORE}/scopes")
def erase_scope(scopes: ScopeService, caller: Caller, full_name: FullName, request: EraseScope) -> Erased:
    """Erase one user: entries, history, index, conversations and block memory."""
    return scopes.erase(caller, full_name, request.scope)
