from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.grants import GrantService
from memhold.access.models import (
    CreateToken,
    GetGrants,
    Grants,
    ListTokens,
    Me,
    NewToken,
    RevokeTokens,
    SecurableType,
    TokenPage,
    UpdateGrants,
)
from memhold.access.tokens import TokenService
from memhold.fields import Empty, NoFields
from memhold.urls import MEMHOLD, UC
from memhold.web.router import Router

router = Router("access")

_TOKENS = f"{MEMHOLD}/tokens"
_PERMISSIONS = UC + "/permissions/{securable_type}/{name}"


@router.post(_TOKENS)
def create_token(tokens: TokenService, caller: Caller, request: CreateToken) -> NewToken:
    """Mint a token. With `memory_store`, `scope` or `read_only` it is bound to them."""
    return tokens.create(caller, request)


@router.get(_TOKENS)
def list_tokens(tokens: TokenService, caller: Caller, request: ListTokens) -> TokenPage:
    """List tokens, without their secrets."""
    return tokens.list(caller, request)


@router.delete(_TOKENS)
def revoke_tokens(tokens: TokenService, caller: Caller, request: RevokeTokens) -> Empty:
    """Revoke all of a principal's tokens."""
    tokens.revoke_all(caller, request.principal)
    return Empty()


@router.delete(_TOKENS + "/{token_id}")
def revoke_token(tokens: TokenService, caller: Caller, token_id: str, request: NoFields) -> Empty:
    """Revoke one token. Those that it minted stay."""
    tokens.revoke(caller, token_id)
    return Empty()


@router.get(_PERMISSIONS)
def get_grants(
    grants: GrantService, caller: Caller, securable_type: SecurableType, name: str, request: GetGrants
) -> Grants:
    """List the grants made directly on a store, schema or catalog."""
    return grants.get(caller, securable_type, name, request)


@router.patch(_PERMISSIONS)
def update_grants(
    grants: GrantService, caller: Caller, securable_type: SecurableType, name: str, request: UpdateGrants
) -> Grants:
    """Add and remove privileges."""
    return grants.update(caller, securable_type, name, request)


@router.get("/api/2.0/preview/scim/v2/Me")
def get_me(gate: Gate, caller: Caller) -> Me:
    """Name the token's principal, for databricks-sdk's `current_user.me()`."""
    principal = gate.identify(caller).principal
    return Me(id=principal, userName=principal)
