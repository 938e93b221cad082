"""Minting, listing and revoking tokens."""

import re

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.identity import Identity
from memhold.access.models import CreateToken, ListTokens, NewToken, TokenInfo, TokenPage
from memhold.access.privileges import ADMIN
from memhold.access.secret import new_secret
from memhold.access.token_repository import StoredToken, TokenRepository, digest_of, listing_prefix
from memhold.backend import Backend
from memhold.errors import InvalidParameter, NotFound, PermissionDenied
from memhold.fields import from_ms
from memhold.paging import Listing, page_size, take_page, text_cost
from memhold.scopes.sealing import SealedScope
from memhold.stores.repository import StoreRepository

_TOKEN_ID = re.compile(r"[0-9a-f]{32}")
_PAGE = 1000
_FIELD_NAMES_COST = 400


class TokenService:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._tokens = backend.service(TokenRepository)
        self._stores = backend.service(StoreRepository)
        self._leases = backend.leases
        self._clock = backend.clock

    def create(self, caller: Caller, request: CreateToken) -> NewToken:
        minter = self._manager(caller, request.principal)
        for field in ("principal", "memory_store", "scope"):
            # An app whose user id came out as null would otherwise hand that user a token for everybody.
            if field in request.model_fields_set and getattr(request, field) is None:
                raise InvalidParameter(field, "must not be null: leave it out for a token that is not limited by it")
        return self._mint(minter, request)

    def create_first_admin(self) -> NewToken:
        """Checks nothing: it is for an operator who already holds the table."""
        operator = Identity(Caller(""), StoredToken(digest=b"", principal=ADMIN, epoch=""))
        return self._mint(operator, CreateToken(comment="bootstrap"))

    def list(self, caller: Caller, request: ListTokens) -> TokenPage:
        identity = self._manager(caller, request.principal)
        principal = request.principal if identity.is_admin else identity.principal
        listing = Listing("tokens", principal)
        size, now = page_size(request.page_size, default=_PAGE, cap=_PAGE), self._clock()
        after = listing.cursor(request.page_token, prefix=listing_prefix(principal))
        live = (token for token in self._tokens.walk(principal, after=after, batch=size + 1) if token.is_live(now))
        page, more = take_page(live, size, _cost)
        return TokenPage(
            tokens=[_info(token) for token in page], next_page_token=listing.token(page[-1].position) if more else None
        )

    def revoke(self, caller: Caller, token_id: str) -> None:
        identity = self._manager(caller, None)
        with self._leases.revoking(also_on=NotFound):
            token = self._tokens.find(token_id) if _TOKEN_ID.fullmatch(token_id) else None
            if token is None or not token.is_live(self._clock()):
                raise NotFound("token", param="token_id")
            _require_own(identity, token.principal)
            self._tokens.revoke(token)

    def revoke_all(self, caller: Caller, principal: str) -> None:
        self._manager(caller, principal)
        self._tokens.revoke_all(principal)
        self._leases.wait_out()

    def _manager(self, caller: Caller, principal: str | None) -> Identity:
        identity = self._gate.identify(caller)
        if identity.token.is_bound:
            raise PermissionDenied("a bound token cannot mint, list or revoke tokens")
        _require_own(identity, principal or identity.principal)
        return identity

    def _mint(self, minter: Identity, request: CreateToken) -> NewToken:
        principal = request.principal or minter.principal
        store_name, scope = minter.confine_store(request.memory_store), minter.confine_scope(request.scope)
        store = self._stores.find(store_name) if store_name else None
        if store_name and store is None:
            raise NotFound("memory store", param="memory_store")
        now, secret = self._clock(), new_secret()
        ends = [minter.token.expires_at, request.lifetime_seconds and now + request.lifetime_seconds * 1000]
        # The minter's own epoch, so that a stolen token cannot outlive a revoke by minting while it runs.
        inherited = minter.token.epoch if principal == minter.principal else None
        token = StoredToken(
            digest=digest_of(secret),
            principal=principal,
            epoch=inherited or self._tokens.current_epoch(principal),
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
        self._tokens.add(token)
        return NewToken(token=secret, **dict(_info(token)))


def _require_own(identity: Identity, principal: str) -> None:
    if principal != identity.principal and not identity.is_admin:
        raise PermissionDenied("only admin mints, lists or revokes tokens of another principal")


def _cost(token: StoredToken) -> int:
    return (
        text_cost(token.principal, token.store_name, token.scope, token.comment, token.created_by) + _FIELD_NAMES_COST
    )


def _info(token: StoredToken) -> TokenInfo:
    return TokenInfo(
        token_id=token.id,
        principal=token.principal,
        memory_store=token.store_name,
        scope=token.scope,
        scope_erased=True if token.sealed_scope and token.scope is None else None,
        read_only=token.read_only,
        comment=token.comment,
        created_by=token.created_by,
        create_time=from_ms(token.created_at),
        expire_time=None if token.expires_at is None else from_ms(token.expires_at),
    )
