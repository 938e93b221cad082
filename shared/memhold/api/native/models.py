"""Requests and replies about tokens and health. Those of imports are the lines of the export file, in `transfer`."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from memhold.wire.fields import Id, Model, PageSize, StrictModel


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


class Health(Model):
    status: Literal["ok", "degraded"]
    problems: list[str] | None = None
