"""Requests and replies about scopes."""

from memhold.fields import Count, Id, IdPrefix, Model, StrictModel


class ListScopes(Model):
    prefix: IdPrefix = ""
    page_size: Count | None = None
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
