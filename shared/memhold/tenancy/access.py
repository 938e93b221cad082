"""Checked access: what the gate returns, and what every service takes."""

from dataclasses import dataclass
from typing import Self

from memhold.storage.receipts import RequestKey
from memhold.storage.space import Space
from memhold.tenancy.identity import Identity
from memhold.tenancy.store_repository import StoredStore


@dataclass(frozen=True, slots=True)
class StoreAccess:
    identity: Identity
    store: StoredStore


@dataclass(frozen=True, slots=True)
class ScopeAccess:
    store: StoredStore
    scope: str
    # None until the scope's first write.
    space: Space | None
    # Who a write is recorded as coming from.
    principal: str
    # A caller without READ learns no stored text, even from the reply to a write.
    can_read: bool = True
    request_key: RequestKey | None = None
    token_id: str = ""

    @classmethod
    def for_worker(cls, store: StoredStore, space: Space) -> Self:
        """Background work has no token. It acts within the space that its job names."""
        return cls(store, space.scope, space, principal="memhold")
