"""The routes of grants, and those with which databricks-sdk finds out where it is and who."""

from typing import Annotated

from memhold.api.databricks.store_models import Assignment, GetGrants, Grants, Me, SecurableType, UpdateGrants
from memhold.api.http.router import From, Router
from memhold.errors import InvalidParameter
from memhold.tenancy.gate import Gate
from memhold.tenancy.grants import Grant, GrantService
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import check_name
from memhold.tenancy.privileges import Privilege, catalog_chain, schema_chain, store_securable
from memhold.wire.fields import Empty
from memhold.wire.paging import PageOf
from memhold.wire.urls import UC

router = Router("access")

_PERMISSIONS = UC + "/permissions/{securable_type}/{name}"
_NAME_PARTS = {"catalog": 1, "schema": 2, "memory_store": 3}


def _to_manage(gate: Gate, caller: Caller, securable_type: SecurableType, name: str) -> str:
    try:
        name = check_name(name, _NAME_PARTS[securable_type])
    except ValueError as error:
        raise InvalidParameter("name", str(error)) from None
    if securable_type == "memory_store":
        return store_securable(gate.open_store(caller, name, Privilege.MANAGE).store.id)
    chain = schema_chain(name) if securable_type == "schema" else catalog_chain(name)
    gate.open_namespace(caller, chain, Privilege.MANAGE)
    return chain[0]


Managed = Annotated[str, From(_to_manage)]


@router.get(_PERMISSIONS)
def get_grants(securable: Managed, request: GetGrants, grants: GrantService) -> Grants:
    """List the grants made directly on a store, schema or catalog."""
    return _shown(grants.page(securable, request.principal, request.max_results, request.page_token))


@router.patch(_PERMISSIONS)
def update_grants(securable: Managed, request: UpdateGrants, grants: GrantService) -> Grants:
    """Add and remove privileges."""
    return _shown(grants.update(securable, request.changes, read_back=not request.omit_permissions_in_response))


@router.get("/api/2.0/preview/scim/v2/Me")
def get_me(gate: Gate, caller: Caller) -> Me:
    """Name the token's principal, for databricks-sdk's `current_user.me()`."""
    principal = gate.identify(caller).principal
    return Me(id=principal, userName=principal)


@router.get("/.well-known/databricks-config")
def get_databricks_config() -> Empty:
    """Answer databricks-sdk's probe at start-up. It is empty, since there is no OAuth to discover."""
    return Empty()


def _shown(page: PageOf[Grant]) -> Grants:
    assignments = [Assignment(principal=principal, privileges=held) for principal, held in page.items]
    return Grants(privilege_assignments=assignments, next_page_token=page.next_token)
