"""The routes of stores and their scopes."""

from typing import Annotated

from memhold.api.databricks import store_models as models
from memhold.api.http.router import From, Router
from memhold.errors import InvalidParameter
from memhold.tenancy.access import ScopeAccess, StoreAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller, Identity
from memhold.tenancy.models import FullName, StoreSettings
from memhold.tenancy.privileges import Privilege, schema_chain
from memhold.tenancy.scopes import Scopes
from memhold.tenancy.store_repository import StoredStore
from memhold.tenancy.stores import StoreService
from memhold.wire.fields import Empty, NoFields
from memhold.wire.paging import text_cost
from memhold.wire.urls import MEMHOLD, STORE, STORES

router = Router("stores")

_FIELD_NAMES_COST = 500


def _to_read(gate: Gate, caller: Caller, full_name: FullName) -> StoreAccess:
    return gate.open_store(caller, full_name, Privilege.READ)


def _to_manage(gate: Gate, caller: Caller, full_name: FullName) -> StoreAccess:
    return gate.open_store(caller, full_name, Privilege.MANAGE)


def _to_erase(gate: Gate, caller: Caller, full_name: FullName, request: models.EraseScope) -> ScopeAccess:
    # An end user's own token may erase that user. A header cannot stand in for it: any writer can send one.
    own_token = gate.identify(caller).token.scope == request.scope
    return gate.open_scope(caller, full_name, request.scope, Privilege.WRITE if own_token else Privilege.MANAGE)


Readable = Annotated[StoreAccess, From(_to_read)]
Manageable = Annotated[StoreAccess, From(_to_manage)]
Erasable = Annotated[ScopeAccess, From(_to_erase)]


@router.post(STORES)
def create_store(gate: Gate, caller: Caller, request: models.CreateStore, stores: StoreService) -> models.Store:
    """Create a store. Its catalog and schema need no creating."""
    schema = f"{request.catalog_name}.{request.schema_name}"
    creator = gate.open_namespace(caller, schema_chain(schema), Privilege.CREATE)
    return _shown(stores.create(creator, f"{schema}.{request.name}", request))


@router.get(STORES)
def list_stores(gate: Gate, caller: Caller, request: models.ListStores, stores: StoreService) -> models.StorePage:
    """List the stores of a schema that the caller can read."""
    schema = f"{request.catalog_name}.{request.schema_name}"
    return _page(stores, gate.open_namespace(caller, schema_chain(schema), Privilege.USE_SCHEMA), f"{schema}.", request)


@router.get(f"{MEMHOLD}/stores")
def list_all_stores(
    gate: Gate, caller: Caller, request: models.ListAllStores, stores: StoreService
) -> models.StorePage:
    """List the stores of every schema that the caller can read."""
    return _page(stores, gate.identify(caller), "", request)


@router.get(STORE)
def get_store(access: Readable, stores: StoreService) -> models.Store:
    """Get a store."""
    return _shown(stores.get(access))


@router.patch(STORE)
def update_store(access: Manageable, request: models.UpdateStore, stores: StoreService) -> models.Store:
    """Change a store's settings."""
    return _shown(stores.update(access, request.memory_store, _masked_fields(request)))


@router.delete(STORE)
def delete_store(gate: Gate, caller: Caller, full_name: FullName, request: NoFields, stores: StoreService) -> Empty:
    """Delete a store and everything in it."""
    stores.delete(gate.open_store_to_delete(caller, full_name))
    return Empty()


@router.get(f"{STORE}/scopes")
def list_scopes(access: Readable, request: models.ListScopes, scopes: Scopes) -> models.ScopePage:
    """List the scopes that have been written to."""
    page, token = scopes.page(access, request.prefix, request.page_size, request.page_token)
    return models.ScopePage(scopes=[models.ListedScope(scope=space.scope) for space in page], next_page_token=token)


@router.delete(f"{STORE}/scopes")
def erase_scope(access: Erasable, scopes: Scopes) -> models.Erased:
    """Erase one user: entries, history, trash, index, conversations and block memory."""
    return models.Erased(existed=scopes.erase(access))


def _masked_fields(request: models.UpdateStore) -> set[str]:
    """A field that the mask names and the body leaves out is cleared, where that loses no data."""
    mutable = set(StoreSettings.model_fields)
    named = {name.strip().removeprefix("memory_store.") for name in (request.update_mask or "").split(",")} - {""}
    fields = named - {"*"} or request.memory_store.model_fields_set
    if not fields or not fields <= mutable:
        raise InvalidParameter("update_mask", f"must name one or more of {', '.join(sorted(mutable))}")
    for name in sorted(fields & {"history_days", "trash_days", "search_conversations"}):
        if getattr(request.memory_store, name) is None:
            raise InvalidParameter(f"memory_store.{name}", "must have a value: it cannot be cleared")
    return fields


def _page(stores: StoreService, reader: Identity, prefix: str, request: models.ListAllStores) -> models.StorePage:
    page, token = stores.page(reader, prefix, request.max_results, request.page_token, _cost)
    return models.StorePage(memory_stores=[_shown(store) for store in page], next_page_token=token)


def _cost(store: StoredStore) -> int:
    return (
        text_cost(store.description, *store.shared_scopes)
        + 2 * text_cost(store.full_name, store.owner)
        + _FIELD_NAMES_COST
    )


def _shown(store: StoredStore) -> models.Store:
    catalog, schema, name = store.full_name.split(".")
    return models.Store(
        name=name,
        catalog_name=catalog,
        schema_name=schema,
        description=store.description,
        owner=store.owner,
        full_name=store.full_name,
        memory_store_id=store.id,
        created_at=store.created_at,
        updated_at=store.updated_at,
        created_by=store.owner,
        history_days=store.retention.history_days,
        trash_days=store.retention.trash_days,
        conversation_ttl_seconds=store.retention.conversation_ttl_seconds,
        search_conversations=store.retention.search_conversations,
        shared_scopes=list(store.shared_scopes),
    )
