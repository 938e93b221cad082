"""Where a block memory call goes. Sim's clients name neither a store nor a scope, so both have defaults."""

from memhold.errors import NotFound
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import BLOCK_MEMORY_STORE, StoreSettings
from memhold.tenancy.privileges import ADMIN, Privilege, schema_chain
from memhold.tenancy.store_repository import StoredStore
from memhold.tenancy.stores import StoreService


def open_blocks(
    gate: Gate, caller: Caller, workflow: str | None, need: Privilege, stores: StoreService | None = None
) -> ScopeAccess:
    """With no scope bound, the workflow is the scope. With `stores`, a missing default store is made."""
    identity, _ = gate.read_token(caller)
    bound_store, scope = identity.confine_store(), identity.confine_scope() or workflow
    try:
        return gate.open_scope(caller, bound_store or BLOCK_MEMORY_STORE, scope, need)
    except NotFound:
        if bound_store:
            raise
    # The default store does not exist yet, so only the grants on its schema and catalog can let the caller in.
    identity = gate.open_namespace(caller, schema_chain(BLOCK_MEMORY_STORE.rpartition(".")[0]), need)
    if stores is None:
        unmade = StoredStore(id="", full_name=BLOCK_MEMORY_STORE, owner=ADMIN, created_at=0, updated_at=0)
        return ScopeAccess(unmade, identity.require_scope(scope), None, identity.principal)
    stores.find_or_create(BLOCK_MEMORY_STORE, ADMIN, StoreSettings(description="Block memory"))
    return gate.open_scope(caller, BLOCK_MEMORY_STORE, scope, need)
