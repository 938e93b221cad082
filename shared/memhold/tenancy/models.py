"""The names and settings of stores, and what a token or a change of grants is asked for with."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import Days, Description, Id, Model, Seconds, StrictModel

DEFAULT_HISTORY_DAYS = 30
DEFAULT_TRASH_DAYS = 7
MAX_SHARED_SCOPES = 4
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


class StoreSettings(Model):
    description: Description | None = None
    history_days: Days | None = Field(
        None, description=f"How long earlier versions are kept; {DEFAULT_HISTORY_DAYS} by default."
    )
    trash_days: Days | None = Field(
        None, description=f"How long a deleted entry can be brought back; {DEFAULT_TRASH_DAYS} by default."
    )
    conversation_ttl_seconds: Seconds | None = None
    search_conversations: StrictBool | None = Field(None, description="Whether messages are indexed; true by default.")
    shared_scopes: list[Id] | None = Field(
        None, max_length=MAX_SHARED_SCOPES, description="Scopes whose entries every reader's `recall` adds."
    )


class CreateToken(StrictModel):
    principal: Id | None = None
    memory_store: FullName | None = None
    scope: Id | None = None
    read_only: StrictBool = False
    lifetime_seconds: Seconds | None = None
    comment: Description | None = None


def _sql_spelling(value: Any) -> Any:
    # Databricks' reference writes privileges as SQL does, with spaces.
    return value.upper().replace(" ", "_") if isinstance(value, str) else value


Privileges = Annotated[list[Annotated[Privilege, BeforeValidator(_sql_spelling)]], Field(max_length=100)]


class GrantChange(StrictModel):
    principal: Id
    add: Privileges | None = None
    remove: Privileges | None = None
