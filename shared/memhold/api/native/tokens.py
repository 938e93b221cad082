"""The routes of tokens."""

from typing import Annotated

from memhold.api.http.router import From, Router
from memhold.api.native.models import ListTokens, NewToken, RevokeTokens, TokenInfo, TokenPage
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller, Identity
from memhold.tenancy.models import CreateToken
from memhold.tenancy.token_repository import StoredToken
from memhold.tenancy.tokens import TokenService
from memhold.wire.fields import Empty, NoFields, from_ms
from memhold.wire.paging import text_cost
from memhold.wire.urls import MEMHOLD

router = Router("access")

_TOKENS = f"{MEMHOLD}/tokens"
_FIELD_NAMES_COST = 400


def _identify(gate: Gate, caller: Caller) -> Identity:
    return gate.identify(caller)


Known = Annotated[Identity, From(_identify)]


@router.post(_TOKENS)
def create_token(identity: Known, request: CreateToken, tokens: TokenService) -> NewToken:
    """Mint a token. With `memory_store`, `scope` or `read_only` it is bound to them."""
    token, secret = tokens.create(identity, request)
    return NewToken(token=secret, **dict(_shown(token)))


@router.get(_TOKENS)
def list_tokens(identity: Known, request: ListTokens, tokens: TokenService) -> TokenPage:
    """List tokens, without their secrets."""
    page, next_token = tokens.page(identity, request.principal, request.page_size, request.page_token, _cost)
    return TokenPage(tokens=[_shown(token) for token in page], next_page_token=next_token)


@router.delete(_TOKENS)
def revoke_tokens(identity: Known, request: RevokeTokens, tokens: TokenService) -> Empty:
    """Revoke all of a principal's tokens."""
    tokens.revoke_all(identity, request.principal)
    return Empty()


@router.delete(_TOKENS + "/{token_id}")
def revoke_token(identity: Known, token_id: str, request: NoFields, tokens: TokenService) -> Empty:
    """Revoke one token. Those that it minted stay."""
    tokens.revoke(identity, token_id)
    return Empty()


def _cost(token: StoredToken) -> int:
    texts = token.principal, token.store_name, token.scope, token.comment, token.created_by
    return text_cost(*texts) + _FIELD_NAMES_COST


def _shown(token: StoredToken) -> TokenInfo:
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
