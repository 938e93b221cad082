"""Creating, finding, changing and deleting stores."""

import uuid
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.identity import Identity
from memhold.access.privileges import Privilege, schema_chain
from memhold.backend import Backend
from memhold.errors import AlreadyExists, InvalidParameter, NotFound, PermissionDenied
from memhold.paging import Listing, page_size, take_page, text_cost
from memhold.stores.models import (
    BLOCK_MEMORY_STORE,
    CreateStore,
    ListAllStores,
    ListStores,
    Store,
    StorePage,
    StoreSettings,
    UpdateStore,
)
from memhold.stores.repository import StoredStore, StoreRepository
from memhold.stores.retention import DEFAULT_TRASH_DAYS, Retention
from memhold.table.retry import retry_conflicts

_DEFAULT_PAGE, _LARGEST_PAGE = 100, 1000
_FIELD_NAMES_COST = 400
_NEW_RETENTION = Retention(trash_days=DEFAULT_TRASH_DAYS)
_RETENTION_FIELDS = set(StoreSettings.model_fields) - {"description"}


class StoreService:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._stores = backend.service(StoreRepository)
        self._leases = backend.leases
        self._clock = backend.clock

    def create(self, caller: Caller, request: CreateStore) -> Store:
        schema = f"{request.catalog_name}.{request.schema_name}"
        full_name = f"{schema}.{request.name}"
        identity = self._gate.open_namespace(caller, schema_chain(schema), Privilege.CREATE)
        identity.confine_store(full_name)
        # Its owner could read the block memory of every caller who names no store.
        if full_name == BLOCK_MEMORY_STORE and not identity.is_admin:
            raise PermissionDenied(f"only admin creates {BLOCK_MEMORY_STORE}, the default store of block memory")
        store, created = self.find_or_create(full_name, identity.principal, request)
        if not created:
            raise AlreadyExists("memory store", param="name")
        return _reply(store)

    def find_or_create(self, full_name: str, owner: str, settings: StoreSettings) -> tuple[StoredStore, bool]:
        """Checks no privilege. Return the store, and whether it is new."""

        def attempt() -> tuple[StoredStore, bool]:
            if found := self._stores.find(full_name):
                return found, False
            now = self._clock()
            store = StoredStore(
                id=str(uuid.uuid4()),
                full_name=full_name,
                description=settings.description or "",
                owner=owner,
                created_at=now,
                updated_at=now,
                retention=replace(_NEW_RETENTION, **settings.model_dump(include=_RETENTION_FIELDS, exclude_none=True)),
            )
            self._stores.create(store)
            return store, True

        return retry_conflicts(attempt)

    def get(self, caller: Caller, full_name: str) -> Store:
        return _reply(self._latest(self._gate.open_store(caller, full_name, Privilege.READ).store))

    def list_schema(self, caller: Caller, request: ListStores) -> StorePage:
        schema = f"{request.catalog_name}.{request.schema_name}"
        return self._page(
            self._gate.open_namespace(caller, schema_chain(schema), Privilege.USE_SCHEMA), f"{schema}.", request
        )

    def list_all(self, caller: Caller, request: ListAllStores) -> StorePage:
        return self._page(self._gate.identify(caller), "", request)

    def update(self, caller: Caller, full_name: str, request: UpdateStore) -> Store:
        leased = self._gate.open_store(caller, full_name, Privilege.MANAGE).store
        fields, given = _masked_fields(request), request.memory_store

        def attempt() -> StoredStore:
            found, now = self._latest(leased), self._clock()
            store = replace(
                found,
                description=given.description or "" if "description" in fields else found.description,
                retention=found.retention.changed(given.model_dump(include=fields - {"description"}), now),
                updated_at=now,
            )
            self._stores.update(store, found)
            return store

        store = retry_conflicts(attempt)
        if fields != {"description"}:
            self._leases.wait_out()
        return _reply(store)

    def delete(self, caller: Caller, full_name: str) -> None:
        with self._leases.revoking(also_on=NotFound):
            leased = self._gate.open_store(caller, full_name, Privilege.MANAGE).store
            note = retry_conflicts(lambda: self._stores.delete(self._latest(leased)))
        self._stores.free_name(note)

    def _latest(self, leased: StoredStore) -> StoredStore:
        store = self._stores.find(leased.full_name)
        if store is None or store.id != leased.id:
            raise NotFound("memory store")
        return store

    def _page(self, identity: Identity, prefix: str, request: ListStores | ListAllStores) -> StorePage:
        listing = Listing("stores", prefix)
        size = page_size(request.max_results, default=_DEFAULT_PAGE, cap=_LARGEST_PAGE)
        stores = self._stores.walk(
            prefix=prefix, after=listing.cursor(request.page_token, prefix=prefix), batch=size + 1
        )
        page, more = take_page(self._readable(identity, stores), size, _cost)
        return StorePage(
            memory_stores=[_reply(store) for store in page],
            next_page_token=listing.token(page[-1].full_name) if more else None,
        )

    def _readable(self, identity: Identity, stores: Iterator[StoredStore]) -> Iterator[StoredStore]:
        while some := list(islice(stores, 100)):
            yield from self._gate.readable(identity, some)


def _masked_fields(request: UpdateStore) -> set[str]:
    """A field that the mask names and the body leaves out is cleared, where that loses no data."""
    mutable = set(StoreSettings.model_fields)
    named = {name.strip().removeprefix("memory_store.") for name in (request.update_mask or "").split(",")} - {""}
    fields = named - {"*"} or request.memory_store.model_fields_set
    if not fields or not fields <= mutable:
        raise InvalidParameter("update_mask", f"must name one or more of {', '.join(sorted(mutable))}")
    for days in sorted(fields & {"history_days", "trash_days"}):
        if getattr(request.memory_store, days) is None:
            raise InvalidParameter(f"memory_store.{days}", "must be a number of days: it cannot be cleared")
    return fields


def _cost(store: StoredStore) -> int:
    return text_cost(store.description) + 2 * text_cost(store.full_name, store.owner) + _FIELD_NAMES_COST


def _reply(store: StoredStore) -> Store:
    catalog, schema, name = store.full_name.split(".")
    return Store(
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
    )
