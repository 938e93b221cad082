"""Who is calling, and what the binding of their token and headers confines them to."""

from dataclasses import dataclass, field

from memhold.errors import InvalidParameter, PermissionDenied
from memhold.tenancy.privileges import ADMIN, EVERY_PRIVILEGE, Privilege
from memhold.tenancy.token_repository import StoredToken

_READ_ONLY = frozenset({Privilege.READ})
_DATA_PRIVILEGES = frozenset({Privilege.READ, Privilege.WRITE})


@dataclass(frozen=True, slots=True)
class Caller:
    """What a request says about itself, before anything is checked."""

    token: str = field(repr=False)
    # From X-Memory-Store and X-Memory-Scope.
    store: str | None = None
    scope: str | None = None
    idempotency_key: str | None = None


@dataclass(frozen=True, slots=True)
class Identity:
    caller: Caller
    token: StoredToken

    @property
    def principal(self) -> str:
        return self.token.principal

    @property
    def is_admin(self) -> bool:
        return self.token.principal == ADMIN

    @property
    def ceiling(self) -> frozenset[Privilege]:
        """The most that the token lets its principal use."""
        if self.token.read_only:
            return _READ_ONLY
        return _DATA_PRIVILEGES if self.token.is_bound else EVERY_PRIVILEGE

    def confine_store(self, named: str | None = None) -> str | None:
        """Return the store that the call, its header and its token agree on, if any names one."""
        return _agreed("memory store", named, self.caller.store, self.token.store_name)

    def confine_scope(self, named: str | None = None) -> str | None:
        return _agreed("scope", named, self.caller.scope, self.token.scope)

    def require_store(self, named: str | None) -> str:
        if store := self.confine_store(named):
            return store
        raise InvalidParameter("memory_store", _how_to_supply("X-Memory-Store", "a store"))

    def require_scope(self, named: str | None) -> str:
        if scope := self.confine_scope(named):
            return scope
        raise InvalidParameter("scope", _how_to_supply("X-Memory-Scope", "a scope"))

    def reaches(self, store_name: str, store_id: str, scope: str | None = None) -> bool:
        """Return whether the binding allows this store, and this scope of it."""
        stores_agree = self.confine_store() in (None, store_name) and self.token.store_id in (None, store_id)
        return stores_agree and (scope is None or self.confine_scope() in (None, scope))


def _agreed(what: str, *values: str | None) -> str | None:
    named = {value for value in values if value is not None}
    if len(named) > 1:
        raise PermissionDenied(f"this call is bound to another {what}, by its token or by a header")
    return named.pop() if named else None


def _how_to_supply(header: str, what: str) -> str:
    return f"is required: name it in the request, send the {header} header, or use a token bound to {what}"
