"""Minting, listing and revoking tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from memhold.errors import InvalidParameter, NotFound, PermissionDenied
from memhold.storage.backend import Backend
from memhold.tenancy.identity import Caller, Identity
from memhold.tenancy.models import CreateToken
from memhold.tenancy.privileges import ADMIN
from memhold.tenancy.sealing import SealedScope
from memhold.tenancy.secret import new_secret
from memhold.tenancy.store_repository import StoreRepository
from memhold.tenancy.token_repository import StoredToken, TokenRepository, digest_of, listing_prefix
from memhold.wire.paging import PageOf, PageTokens, page_size

_TOKEN_ID = re.compile(r"[0-9a-f]{32}")
_PAGE = 1000


@dataclass
class TokenService:
    backend: Backend
    rows: TokenRepository
    stores: StoreRepository

    def create(self, minter: Identity, request: CreateToken) -> tuple[StoredToken, str]:
        """Return the token and its secret."""
        _require_manager(minter, request.principal)
        for field in ("principal", "memory_store", "scope"):
            # An app whose user id came out as null would otherwise hand that user a token for everybody.
            if field in request.model_fields_set and getattr(request, field) is None:
                raise InvalidParameter(field, "must not be null: leave it out for a token that is not limited by it")
        principal = request.principal or minter.principal
        store_name, scope = minter.confine_store(request.memory_store), minter.confine_scope(request.scope)
        store = self.stores.find(store_name) if store_name else None
        if store_name and store is None:
            raise NotFound("memory store", param="memory_store")
        now, secret = self.backend.clock(), new_secret()
        ends = [minter.token.expires_at, request.lifetime_seconds and now + request.lifetime_seconds * 1000]
        # The minter's own epoch, so that a stolen token cannot outlive a revoke by minting while it runs.
        inherited = minter.token.epoch if principal == minter.principal else None
        token = StoredToken(
            digest=digest_of(secret),
            principal=principal,
            epoch=inherited or self.rows.current_epoch(principal),
            store_name=store_name,
            store_id=store.id if store else None,
            scope=scope,
            sealed_scope=SealedScope.of(scope, secret) if scope else None,
            read_only=request.read_only,
            comment=request.comment or "",
            created_by=minter.principal,
            created_at=now,
            expires_at=min((end for end in ends if end), default=None),
        )
        self.rows.add(token)
        return token, secret

    def create_first_admin(self) -> tuple[StoredToken, str]:
        """Checks nothing: it is for an operator who already holds the table."""
        operator = Identity(Caller(""), StoredToken(digest=b"", principal=ADMIN, epoch=""))
        return self.create(operator, CreateToken(comment="bootstrap"))

    def page(
        self,
        identity: Identity,
        principal: str | None,
        size: int | None,
        token: str | None,
        cost: Callable[[StoredToken], int],
    ) -> PageOf[StoredToken]:
        _require_manager(identity, principal)
        principal = principal if identity.is_admin else identity.principal
        tokens, size = PageTokens("tokens", principal), page_size(size, default=_PAGE, cap=_PAGE)
        found = self.rows.walk(principal, after=tokens.cursor(token, prefix=listing_prefix(principal)), batch=size + 1)
        now = self.backend.clock()
        return tokens.page((each for each in found if each.is_live(now)), size, lambda each: each.position, cost)

    def revoke(self, identity: Identity, token_id: str) -> None:
        _require_manager(identity, None)
        token = self.rows.find(token_id) if _TOKEN_ID.fullmatch(token_id) else None
        token = token if token and token.is_live(self.backend.clock()) else None
        if token:
            _require_manager(identity, token.principal)
            self.rows.revoke(token)
        # Even if there was none: an earlier revoke may have been cut off before the leases had run out.
        self.backend.leases.wait_out()
        if token is None:
            raise NotFound("token", param="token_id")

    def revoke_all(self, identity: Identity, principal: str) -> None:
        _require_manager(identity, principal)
        self.rows.revoke_all(principal)
        self.backend.leases.wait_out()


def _require_manager(identity: Identity, principal: str | None) -> None:
    if identity.token.is_bound:
        raise PermissionDenied("a bound token cannot mint, list or revoke tokens")
    if principal not in (None, identity.principal) and not identity.is_admin:
        raise PermissionDenied("only admin mints, lists or revokes tokens of another principal")
