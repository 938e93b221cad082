"""Creating, finding, changing and deleting stores."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from memhold.errors import AlreadyExists, NotFound, PermissionDenied
from memhold.storage.backend import Backend
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.access import StoreAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Identity
from memhold.tenancy.models import BLOCK_MEMORY_STORE, DEFAULT_TRASH_DAYS, StoreSettings
from memhold.tenancy.retention import Retention
from memhold.tenancy.store_repository import StoredStore, StoreRepository
from memhold.wire.paging import PageOf, PageTokens, page_size

_DEFAULT_PAGE, _LARGEST_PAGE = 100, 1000
_NEW_RETENTION = Retention(trash_days=DEFAULT_TRASH_DAYS)
_RETENTION_FIELDS = set(StoreSettings.model_fields) - {"description", "shared_scopes"}


@dataclass
class StoreService:
    backend: Backend
    gate: Gate
    rows: StoreRepository

    def create(self, creator: Identity, full_name: str, settings: StoreSettings) -> StoredStore:
        creator.confine_store(full_name)
        # Its owner could read the block memory of every caller who names no store.
        if full_name == BLOCK_MEMORY_STORE and not creator.is_admin:
            raise PermissionDenied(f"only admin creates {BLOCK_MEMORY_STORE}, the default store of block memory")
        store, created = self.find_or_create(full_name, creator.principal, settings)
        if not created:
            raise AlreadyExists("memory store", param="name")
        return store

    def find_or_create(self, full_name: str, owner: str, settings: StoreSettings) -> tuple[StoredStore, bool]:
        """Checks no privilege. Return the store, and whether it is new."""

        def attempt() -> tuple[StoredStore, bool]:
            if found := self.rows.find(full_name):
                return found, False
            now = self.backend.clock()
            store = StoredStore(
                id=str(uuid.uuid4()),
                full_name=full_name,
                description=settings.description or "",
                owner=owner,
                created_at=now,
                updated_at=now,
                retention=replace(_NEW_RETENTION, **settings.model_dump(include=_RETENTION_FIELDS, exclude_none=True)),
                shared_scopes=_shared(settings),
            )
            self.rows.create(store)
            return store, True

        return retry_conflicts(attempt)

    def get(self, access: StoreAccess) -> StoredStore:
        """Return the store as it now is. The one in `access` may come from the cache."""
        store = self.rows.find(access.store.full_name)
        if store is None or store.id != access.store.id:
            raise NotFound("memory store")
        return store

    def page(
        self, reader: Identity, prefix: str, size: int | None, token: str | None, cost: Callable[[StoredStore], int]
    ) -> PageOf[StoredStore]:
        """Return those whose full name starts with `prefix`, and that the reader may read."""
        tokens, size = PageTokens("stores", prefix), page_size(size, default=_DEFAULT_PAGE, cap=_LARGEST_PAGE)
        stores = self.rows.walk(prefix=prefix, after=tokens.cursor(token, prefix=prefix), batch=size + 1)
        return tokens.page(self._readable(reader, stores), size, lambda store: store.full_name, cost)

    def update(self, access: StoreAccess, given: StoreSettings, fields: set[str]) -> StoredStore:
        def attempt() -> StoredStore:
            found, now = self.get(access), self.backend.clock()
            store = replace(
                found,
                description=given.description or "" if "description" in fields else found.description,
                retention=found.retention.changed(given.model_dump(include=fields & _RETENTION_FIELDS), now),
                shared_scopes=_shared(given) if "shared_scopes" in fields else found.shared_scopes,
                updated_at=now,
            )
            self.rows.update(store, found)
            return store

        store = retry_conflicts(attempt)
        if fields != {"description"}:
            self.backend.leases.wait_out()
        return store

    def delete(self, access: StoreAccess) -> None:
        try:
            note = retry_conflicts(lambda: self.rows.delete(self.get(access)))
        finally:
            self.backend.leases.wait_out()
        self.rows.free_name(note)

    def _readable(self, reader: Identity, stores: Iterator[StoredStore]) -> Iterator[StoredStore]:
        while some := list(islice(stores, 100)):
            yield from self.gate.readable(reader, some)


def _shared(settings: StoreSettings) -> tuple[str, ...]:
    return tuple(dict.fromkeys(settings.shared_scopes or ()))
