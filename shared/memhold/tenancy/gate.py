"""The gate that every call passes: token, binding, privilege, store and scope, in at most two round trips.

    first   the token, and the store by its name
    second  the principal's epoch, its grants, and the scope's generation

All of these rows are leased, so a busy caller reads none of them.
"""

import hmac
from collections.abc import Iterable, Sequence

from memhold.errors import NotFound, PermissionDenied, Unauthenticated
from memhold.storage.backend import Backend
from memhold.storage.receipts import RequestKey
from memhold.storage.table.base import Key, Row
from memhold.tenancy.access import ScopeAccess, StoreAccess
from memhold.tenancy.grants import granted
from memhold.tenancy.identity import Caller, Identity
from memhold.tenancy.keys import grant_keys, principal_key, scope_key, store_key, token_key
from memhold.tenancy.privileges import ADMIN, EVERY_PRIVILEGE, Chain, Privilege, store_chain
from memhold.tenancy.scopes import to_space
from memhold.tenancy.store_repository import StoredStore, to_store
from memhold.tenancy.token_repository import StoredToken, digest_of, to_epoch, to_token, token_id

_BAD_TOKEN = "the token is wrong, expired or revoked"


class Gate:
    def __init__(self, backend: Backend) -> None:
        self._leases = backend.leases
        self._clock = backend.clock
        secret = backend.settings.admin_token
        # The one token that is not stored, and so has no epoch.
        self._admin = StoredToken(digest=digest_of(secret), principal=ADMIN, epoch="") if secret else None

    def identify(self, caller: Caller) -> Identity:
        identity, _ = self.read_token(caller)
        self._read_grants(identity, (), frozenset())
        return identity

    def open_namespace(self, caller: Caller, chain: Chain, need: Privilege) -> Identity:
        """Check a privilege on a catalog or a schema."""
        identity, _ = self.read_token(caller)
        privileges, _ = self._read_grants(identity, chain, frozenset({need}))
        _require(identity, privileges, [need])
        if need is Privilege.MANAGE and (identity.confine_store() or identity.confine_scope()):
            raise PermissionDenied("a call that is bound to a store or a scope cannot manage a catalog or a schema")
        return identity

    def open_store(self, caller: Caller, store_name: str | None, need: Privilege) -> StoreAccess:
        identity, store = self._read_store(caller, store_name)
        self._check(identity, store, [need])
        if need is Privilege.MANAGE and identity.confine_scope():
            raise PermissionDenied("a call that is bound to a scope cannot manage the whole store")
        return StoreAccess(identity, store)

    def open_store_to_delete(self, caller: Caller, store_name: str) -> StoreAccess:
        try:
            return self.open_store(caller, store_name, Privilege.MANAGE)
        except NotFound:
            # An earlier delete may have been cut off before the leases had run out.
            self._leases.wait_out()
            raise

    def open_scope(
        self, caller: Caller, store_name: str | None, scope: str | None, *needs: Privilege, with_shared: bool = False
    ) -> ScopeAccess:
        """The binding supplies a store or scope that is None. `with_shared` also leases the shared scopes' rows."""
        identity, store = self._read_store(caller, store_name)
        scope = identity.require_scope(scope)
        key = scope_key(store.id, scope)
        shared = [scope_key(store.id, name) for name in store.shared_scopes if with_shared and name != scope]
        privileges, rows = self._check(identity, store, needs, also=[key, *shared])
        return ScopeAccess(
            store,
            scope,
            to_space(store.id, rows[key]) if key in rows else None,
            identity.principal,
            can_read=Privilege.READ in privileges,
            request_key=RequestKey(identity.principal, caller.idempotency_key) if caller.idempotency_key else None,
            token_id=identity.token.id,
        )

    def readable(self, identity: Identity, stores: Iterable[StoredStore]) -> list[StoredStore]:
        keys = {
            store: grant_keys(store_chain(store.id, store.full_name), identity.principal)
            for store in stores
            if identity.reaches(store.full_name, store.id)
        }
        if identity.is_admin:
            return list(keys)
        rows = self._leases.read(list({key for chain in keys.values() for key in chain}))
        return [
            store for store in keys if store.owner == identity.principal or Privilege.READ in granted(rows, keys[store])
        ]

    def read_token(
        self, caller: Caller, *, also: Sequence[Key] = (), fresh: Sequence[Key] = ()
    ) -> tuple[Identity, dict[Key, Row]]:
        """Read other rows in the same round trip. This authorises nothing, and the token may yet prove revoked."""
        digest = digest_of(caller.token)
        if self._admin and hmac.compare_digest(digest, self._admin.digest):
            return Identity(caller, self._admin), self._leases.read([*also], fresh=fresh)
        key = token_key(token_id(digest))
        rows = self._leases.read([key, *also], fresh=fresh)
        token = to_token(rows[key]) if key in rows else None
        if token is None or not hmac.compare_digest(digest, token.digest) or not token.is_live(self._clock()):
            raise Unauthenticated(_BAD_TOKEN)
        return Identity(caller, token.opened(caller.token)), rows

    def _read_store(self, caller: Caller, store_name: str | None) -> tuple[Identity, StoredStore]:
        likely = store_name or caller.store
        identity, rows = self.read_token(caller, also=[store_key(likely)] if likely else [])
        key = store_key(identity.require_store(store_name))
        if not likely:
            rows |= self._leases.read([key])
        if key not in rows:
            raise NotFound("memory store")
        store = to_store(rows[key])
        if not identity.reaches(store.full_name, store.id):
            raise PermissionDenied("this token is bound to an earlier memory store of that name")
        return identity, store

    def _check(
        self, identity: Identity, store: StoredStore, needs: Sequence[Privilege], *, also: Sequence[Key] = ()
    ) -> tuple[frozenset[Privilege], dict[Key, Row]]:
        wanted = frozenset({*needs, Privilege.READ})
        owns = store.owner == identity.principal
        privileges, rows = self._read_grants(
            identity, () if owns else store_chain(store.id, store.full_name), wanted, also
        )
        privileges = EVERY_PRIVILEGE if owns else privileges
        _require(identity, privileges, needs)
        return privileges, rows

    def _read_grants(
        self, identity: Identity, chain: Chain, wanted: frozenset[Privilege], also: Sequence[Key] = ()
    ) -> tuple[frozenset[Privilege], dict[Key, Row]]:
        """The second round trip, which also finds out whether all of the principal's tokens were revoked."""
        grants = [] if identity.is_admin else grant_keys(chain, identity.principal)
        # A miss is not cached, so ask for the grants that may not exist only when the leased ones fall short.
        if grants and wanted <= granted(leased := self._leases.held(grants), grants):
            grants = list(leased)
        epoch = [] if identity.token is self._admin else [principal_key(identity.principal)]
        rows = self._leases.read([*epoch, *grants, *also])
        if epoch and to_epoch(rows.get(epoch[0])) != identity.token.epoch:
            raise Unauthenticated(_BAD_TOKEN)
        return EVERY_PRIVILEGE if identity.is_admin else granted(rows, grants), rows


def _require(identity: Identity, privileges: frozenset[Privilege], needs: Iterable[Privilege]) -> None:
    for need in needs:
        if need not in identity.ceiling:
            kind = "read-only" if identity.token.read_only else "bound"
            raise PermissionDenied(f"this call needs {need}, which a {kind} token never has")
        if need not in privileges:
            raise PermissionDenied(f"this call needs {need}, which the caller has not been granted")
