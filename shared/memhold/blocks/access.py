"""Where a block memory call goes. Sim's clients name neither a store nor a scope, so both have defaults."""

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import ADMIN, Privilege
from memhold.backend import Backend
from memhold.errors import NotFound
from memhold.stores.models import BLOCK_MEMORY_STORE, StoreSettings
from memhold.stores.service import StoreService


class BlockGate:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._stores = backend.service(StoreService)

    def open(self, caller: Caller, workflow: str | None, need: Privilege) -> ScopeAccess:
        """With no scope bound, the workflow is the scope."""
        identity, _ = self._gate.read_beside_token(caller, ())
        bound_store, scope = identity.confine_store(), identity.confine_scope() or workflow
        try:
            return self._gate.open_scope(caller, bound_store or BLOCK_MEMORY_STORE, scope, need)
        except NotFound:
            if bound_store:
                raise
        # The gate stopped at the missing store, before it knew whether the token had been revoked.
        self._gate.identify(caller)
        self._stores.find_or_create(BLOCK_MEMORY_STORE, ADMIN, StoreSettings(description="Block memory"))
        return self._gate.open_scope(caller, BLOCK_MEMORY_STORE, scope, need)
