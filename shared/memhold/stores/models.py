"""Requests and replies about stores."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from memhold.fields import Days, Description, Model, PageSize, Seconds
from memhold.stores.retention import DEFAULT_HISTORY_DAYS, DEFAULT_TRASH_DAYS

# Where block memory goes when no store is bound.
BLOCK_MEMORY_STORE = "main.default.block_memory"

_NAME = re.compile(r"[A-Za-z0-9_-]{1,255}")
_NAME_RULE = "1 to 255 letters, digits, '_' or '-'"
_FORMS = {1: _NAME_RULE, 2: f"catalog.schema, each {_NAME_RULE}", 3: f"catalog.schema.name, each {_NAME_RULE}"}


def check_name(name: str, parts: int = 3) -> str:
    """Return the name of a catalog (1 part), schema (2) or store (3), folded to lower case."""
    found = name.split(".")
    if len(found) != parts or not all(_NAME.fullmatch(part) for part in found):
        raise ValueError(f"must be {_FORMS[parts]}")
    return name.lower()


Name = Annotated[str, AfterValidator(lambda name: check_name(name, 1))]
FullName = Annotated[str, AfterValidator(lambda name: check_name(name)), Field(examples=["main.default.agent_memory"])]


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


class StoreSettings(Model):
    description: Description | None = None
    history_days: Days | None = Field(
        None, description=f"How long earlier versions are kept; {DEFAULT_HISTORY_DAYS} by default."
    )
    trash_days: Days | None = Field(
        None, description=f"How long a deleted entry can be brought back; {DEFAULT_TRASH_DAYS} by default."
    )
    conversation_ttl_seconds: Seconds | None = None


class CreateStore(StoreSettings):
    name: Name = Field(examples=["agent_memory"])
    catalog_name: Name = Field(examples=["main"])
    schema_name: Name = Field(examples=["default"])


class UpdateStore(Model):
    memory_store: StoreSettings
    update_mask: str | None = Field(
        None, description="The fields to set, separated by commas. Those given, by default."
    )


class ListStores(Model):
    catalog_name: Name
    schema_name: Name
    max_results: PageSize = None
    page_token: str | None = None


class ListAllStores(Model):
    max_results: PageSize = None
    page_token: str | None = None


class StorePage(Model):
    memory_stores: list[Store]
    next_page_token: str | None = None
