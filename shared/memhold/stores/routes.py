from memhold.access.caller import Caller
from memhold.fields import Empty, NoFields
from memhold.stores.models import CreateStore, FullName, ListAllStores, ListStores, Store, StorePage, UpdateStore
from memhold.stores.service import StoreService
from memhold.urls import MEMHOLD, STORE, STORES
from memhold.web.router import Router

router = Router("stores")


@router.post(STORES)
def create_store(stores: StoreService, caller: Caller, request: CreateStore) -> Store:
    """Create a store. Its catalog and schema need no creating."""
    return stores.create(caller, request)


@router.get(STORES)
def list_stores(stores: StoreService, caller: Caller, request: ListStores) -> StorePage:
    """List the stores of a schema that the caller can read."""
    return stores.list_schema(caller, request)


@router.get(f"{MEMHOLD}/stores")
def list_all_stores(stores: StoreService, caller: Caller, request: ListAllStores) -> StorePage:
    """List the stores of every schema that the caller can read."""
    return stores.list_all(caller, request)


@router.get(STORE)
def get_store(stores: StoreService, caller: Caller, full_name: FullName) -> Store:
    """Get a store."""
    return stores.get(caller, full_name)


@router.patch(STORE)
def update_store(stores: StoreService, caller: Caller, full_name: FullName, request: UpdateStore) -> Store:
    """Change a store's description or retention."""
    return stores.update(caller, full_name, request)


@router.delete(STORE)
def delete_store(stores: StoreService, caller: Caller, full_name: FullName, request: NoFields) -> Empty:
    """Delete a store and everything in it."""
    stores.delete(caller, full_name)
    return Empty()
