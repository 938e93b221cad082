"""Where a block memory call goes. Sim's clients name neither a store nor a scope, so both have defaults."""

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import ADMIN, Privilege, schema_chain
from memhold.backend import Backend
from memhold.errors import NotFound
from memhold.stores.models import BLOCK_MEMORY_STORE, StoreSettings
from memhold.stores.repository import StoredStore
from memhold.stores.service import StoreService


class BlockGate:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._stores = backend.service(StoreService)

    def open(self, caller: Caller, workflow: str | None, need: Privilege, *, creating: bool = False) -> ScopeAccess:
        """With no scope bound, the workflow is the scope."""
        identity, _ = self._gate.read_beside_token(caller, ())
        bound_store, scope = identity.confine_store(), identity.confine_scope() or workflow
        try:
            return self._gate.open_scope(caller, bound_store or BLOCK_MEMORY_STORE, scope, need)
        except NotFound:
            if bound_store:
                raise
        # The default store does not exist yet, so only the grants on its schema and catalog can let the caller in.
        identity = self._gate.open_namespace(caller, schema_chain(BLOCK_MEMORY_STORE.rpartition(".")[0]), need)
        if not creating:
            unmade = StoredStore(id="", full_name=BLOCK_MEMORY_STORE, owner=ADMIN, created_at=0, updated_at=0)
            return ScopeAccess(identity, unmade, can_read=False, scope=identity.require_scope(scope), space=None)
        self._stores.find_or_create(BLOCK_MEMORY_STORE, ADMIN, StoreSettings(description="Block memory"))
        return self._gate.open_scope(caller, BLOCK_MEMORY_STORE, scope, need)
