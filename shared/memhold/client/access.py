"""Tokens and grants."""

from collections.abc import Iterable
from typing import Literal

from memhold.api.databricks.store_models import Assignment, Grants, Me
from memhold.api.native.models import NewToken, TokenInfo, TokenPage
from memhold.client.calls import UNSET, Call, Pages, Unset, fill, given, limits, nothing
from memhold.client.methods import call, listing
from memhold.wire.urls import MEMHOLD, UC

Securable = Literal["memory_store", "schema", "catalog"]

_TOKENS = f"{MEMHOLD}/tokens"
_PERMISSIONS = UC + "/permissions/{securable_type}/{name}"


class AccessMethods:
    @call
    def create_token(
        self,
        *,
        principal: str | Unset = UNSET,
        store: str | Unset = UNSET,
        scope: str | Unset = UNSET,
        read_only: bool = False,
        lifetime_seconds: int | None = None,
        comment: str | None = None,
    ) -> Call[NewToken]:
        """Mint a token. With `store`, `scope` or `read_only` it is bound to them; None for one of them is refused."""
        body = limits(principal=principal, memory_store=store, scope=scope) | {"read_only": read_only}
        body |= given(lifetime_seconds=lifetime_seconds, comment=comment)
        return Call("POST", _TOKENS, NewToken.model_validate_json, body=body)

    @listing
    def list_tokens(self, *, principal: str | Unset = UNSET, page_size: int | None = None) -> Pages[TokenInfo]:
        """List tokens, without their secrets: the caller's own, or for `admin` everybody's."""
        query = limits(principal=principal) | given(page_size=page_size)
        return Pages(Call("GET", _TOKENS, TokenPage.model_validate_json, query), lambda page: page.tokens)

    @call
    def revoke_token(self, token_id: str) -> Call[None]:
        """Revoke one token. Those that it minted stay."""
        return Call("DELETE", fill(_TOKENS + "/{token_id}", token_id=token_id), nothing)

    @call
    def revoke_tokens(self, principal: str) -> Call[None]:
        """Revoke all of a principal's tokens."""
        return Call("DELETE", _TOKENS, nothing, {"principal": principal})

    @listing
    def list_grants(
        self, kind: Securable, name: str, *, principal: str | Unset = UNSET, page_size: int | None = None
    ) -> Pages[Assignment]:
        """List the grants made directly on a store, schema or catalog."""
        query = limits(principal=principal) | given(max_results=page_size)
        first = Call("GET", fill(_PERMISSIONS, kind=kind, name=name), Grants.model_validate_json, query)
        return Pages(first, lambda page: page.privilege_assignments)

    @call
    def update_grants(
        self, kind: Securable, name: str, principal: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> Call[None]:
        """Add and remove one principal's privileges."""
        change = {"principal": principal, "add": list(add), "remove": list(remove)}
        body = {"changes": [change], "omit_permissions_in_response": True}
        return Call("PATCH", fill(_PERMISSIONS, kind=kind, name=name), nothing, body=body)

    @call
    def get_principal(self) -> Call[str]:
        """Name the token's principal."""
        return Call("GET", "/api/2.0/preview/scim/v2/Me", lambda reply: Me.model_validate_json(reply).userName)
