"""Requests and replies about scopes."""

from typing import Annotated

from memhold.fields import Id, IdPrefix, Model, OrDefault, PageSize, StrictModel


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
    # Never taken from the binding: an erase names its victim.
    scope: Id


class Erased(Model):
    existed: bool
