"""Requests and replies about stores, their scopes and their grants."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.tenancy.models import GrantChange, Name, StoreSettings
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import Flag, Id, IdPrefix, Model, OrDefault, PageSize, StrictModel, fold_case

# A transaction's size, less room to spare.
MAX_GRANT_CHANGES = 90

SecurableType = Annotated[Literal["memory_store", "schema", "catalog"], BeforeValidator(fold_case)]


class Store(Model):
    name: str
    catalog_name: str
    schema_name: str
    description: str
    owner: str
    full_name: str
    memory_store_id: str
    securable_type: Literal["MEMORY_STORE"] = "MEMORY_STORE"
    created_at: int
    updated_at: int
    created_by: str
    history_days: int
    trash_days: int = 0
    conversation_ttl_seconds: int | None = None
    search_conversations: bool = True
    shared_scopes: list[str] = Field(default_factory=list)


class CreateStore(StoreSettings):
    name: Name = Field(examples=["agent_memory"])
    catalog_name: Name = Field(examples=["main"])
    schema_name: Name = Field(examples=["default"])


class UpdateStore(Model):
    memory_store: StoreSettings
    update_mask: str | None = Field(
        None, description="The fields to set, separated by commas. Those given, by default."
    )


class ListAllStores(Model):
    max_results: PageSize = None
    page_token: str | None = None


class ListStores(ListAllStores):
    catalog_name: Name
    schema_name: Name


class StorePage(Model):
    memory_stores: list[Store]
    next_page_token: str | None = None


class ListScopes(Model):
    prefix: Annotated[IdPrefix, OrDefault] = ""
    page_size: PageSize = None
    page_token: str | None = None


class ListedScope(Model):
    scope: str


class ScopePage(Model):
    scopes: list[ListedScope]
    next_page_token: str | None = None


class EraseScope(StrictModel):
    # Never taken from the binding, so that nobody is erased by default.
    scope: Id


class Erased(Model):
    existed: bool


class UpdateGrants(StrictModel):
    changes: list[GrantChange] = Field(max_length=MAX_GRANT_CHANGES)
    omit_permissions_in_response: Flag = False


class GetGrants(StrictModel):
    principal: Id | None = None
    max_results: PageSize = None
    page_token: str | None = None


class Assignment(Model):
    principal: str
    privileges: list[Privilege]


class Grants(Model):
    privilege_assignments: list[Assignment]
    next_page_token: str | None = None


class Me(Model):
    id: str
    userName: str
