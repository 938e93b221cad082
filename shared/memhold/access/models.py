"""Requests and replies about tokens and grants."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool

from memhold.access.privileges import Privilege
from memhold.fields import Description, Flag, Id, Model, PageSize, Seconds, StrictModel, fold_case
from memhold.stores.models import FullName

# A transaction's size, less room to spare.
MAX_GRANT_CHANGES = 90


def _sql_spelling(value: Any) -> Any:
    # The reference writes privileges as SQL does, with spaces.
    return value.upper().replace(" ", "_") if isinstance(value, str) else value


SecurableType = Annotated[Literal["memory_store", "schema", "catalog"], BeforeValidator(fold_case)]
Privileges = Annotated[list[Annotated[Privilege, BeforeValidator(_sql_spelling)]], Field(max_length=100)]


class GrantChange(StrictModel):
    principal: Id
    add: Privileges | None = None
    remove: Privileges | None = None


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


class CreateToken(StrictModel):
    principal: Id | None = None
    memory_store: FullName | None = None
    scope: Id | None = None
    read_only: StrictBool = False
    lifetime_seconds: Seconds | None = None
    comment: Description | None = None


class TokenInfo(Model):
    token_id: str
    principal: str
    memory_store: str | None = None
    scope: str | None = None
    scope_erased: bool | None = Field(None, description="In place of `scope`: it is bound to one that was erased.")
    read_only: bool
    comment: str
    created_by: str
    create_time: datetime
    expire_time: datetime | None = None


class NewToken(TokenInfo):
    token: str = Field(repr=False, description="Shown once.")


class ListTokens(StrictModel):
    principal: Id | None = Field(None, description="By default the caller's own, or for `admin` everybody's.")
    page_size: PageSize = None
    page_token: str | None = None


class TokenPage(Model):
    tokens: list[TokenInfo]
    next_page_token: str | None = None


class RevokeTokens(StrictModel):
    principal: Id


class Me(Model):
    id: str
    userName: str
