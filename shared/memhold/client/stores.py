"""Stores, and the scopes in them. Deleting a store and erasing a scope name the store, even on a bound client."""

from collections.abc import Sequence

from memhold.api.databricks.store_models import Erased, ScopePage, Store, StorePage
from memhold.client.calls import UNSET, Call, Pages, Unset, fill, given, limits, nothing, nullable
from memhold.client.methods import call, listing, store_call, store_listing
from memhold.errors import InvalidParameter
from memhold.wire.urls import MEMHOLD, STORE, STORES

_SCOPES = f"{STORE}/scopes"


class StoreMethods:
    @call
    def create_store(
        self,
        store: str,
        *,
        description: str | None = None,
        history_days: int | None = None,
        trash_days: int | None = None,
        conversation_ttl_seconds: int | None = None,
        search_conversations: bool | None = None,
        shared_scopes: Sequence[str] | None = None,
    ) -> Call[Store]:
        """Create the store `catalog.schema.name`."""
        body = _split("store", store, "catalog", "schema", "name") | given(
            description=description,
            history_days=history_days,
            trash_days=trash_days,
            conversation_ttl_seconds=conversation_ttl_seconds,
            search_conversations=search_conversations,
            shared_scopes=shared_scopes,
        )
        return Call("POST", STORES, Store.model_validate_json, body=body)

    @store_call
    def get_store(self, store: str) -> Call[Store]:
        """Get a store."""
        return Call("GET", fill(STORE, store=store), Store.model_validate_json)

    @listing
    def list_stores(self, schema: str | Unset = UNSET, *, page_size: int | None = None) -> Pages[Store]:
        """List the stores that the token can read: those of `catalog.schema`, or all."""
        path, query = f"{MEMHOLD}/stores", given(max_results=page_size)
        if schema is not UNSET:
            path, query = STORES, query | _split("schema", limits(schema=schema)["schema"], "catalog", "schema")
        return Pages(Call("GET", path, StorePage.model_validate_json, query), lambda page: page.memory_stores)

    @store_call
    def update_store(
        self,
        store: str,
        *,
        description: str | Unset | None = UNSET,
        history_days: int | Unset = UNSET,
        trash_days: int | Unset = UNSET,
        conversation_ttl_seconds: int | Unset | None = UNSET,
        search_conversations: bool | Unset = UNSET,
        shared_scopes: Sequence[str] | Unset = UNSET,
    ) -> Call[Store]:
        """Change the settings that are given. None clears the description or the TTL."""
        settings = nullable(
            description=description,
            history_days=history_days,
            trash_days=trash_days,
            conversation_ttl_seconds=conversation_ttl_seconds,
            search_conversations=search_conversations,
            shared_scopes=shared_scopes,
        )
        return Call("PATCH", fill(STORE, store=store), Store.model_validate_json, body={"memory_store": settings})

    @call
    def delete_store(self, store: str) -> Call[None]:
        """Delete a store and everything in it."""
        return Call("DELETE", fill(STORE, store=store), nothing)

    @store_listing
    def list_scopes(self, store: str, *, prefix: str | None = None, page_size: int | None = None) -> Pages[str]:
        """List the scopes that have been written to."""
        query = given(prefix=prefix, page_size=page_size)
        first = Call("GET", fill(_SCOPES, store=store), ScopePage.model_validate_json, query)
        return Pages(first, lambda page: (listed.scope for listed in page.scopes))

    @call
    def erase_scope(self, store: str, scope: str) -> Call[bool]:
        """Erase one user's entries, history, conversations and block memory, and say whether the scope existed."""
        path = fill(_SCOPES, store=store)
        return Call("DELETE", path, lambda reply: Erased.model_validate_json(reply).existed, {"scope": scope})


def _split(argument: str, name: str, *parts: str) -> dict[str, str]:
    found = name.split(".")
    if len(found) != len(parts):
        raise InvalidParameter(argument, f"must be {'.'.join(parts)}")
    return {part if part == "name" else f"{part}_name": value for part, value in zip(parts, found, strict=True)}
