"""Turning a stored entry into a reply."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from memhold.access.gate import ScopeAccess
from memhold.entries.records import StoredEntry
from memhold.fields import from_ms
from memhold.paging import text_cost

_FIELD_NAMES_COST = 420


class EntryFields(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What the models `Entry` and `FoundEntry` describe."""

    path: str
    contents: str | None = None
    description: str | None = None
    scope: str
    memory_store_name: str
    has_contents: bool
    create_time: datetime
    update_time: datetime
    version: int
    expire_time: datetime | None = None
    updated_by: str | None = None
    delete_time: datetime | None = None
    contents_omitted: bool | None = None


def entry_fields(
    access: ScopeAccess, entry: StoredEntry, *, contents: bool = True, description: bool = True, author: bool = False
) -> EntryFields:
    # Most entries were never edited, and making their times is a good part of a long listing.
    created = from_ms(entry.created_at)
    return EntryFields(
        path=entry.path,
        contents=entry.contents if contents else None,
        description=entry.description if description else None,
        scope=access.scope,
        memory_store_name=access.store.full_name,
        has_contents=bool(entry.contents or entry.blob),
        create_time=created,
        update_time=created if entry.updated_at == entry.created_at else from_ms(entry.updated_at),
        version=entry.version,
        expire_time=None if entry.expires_at is None else from_ms(entry.expires_at),
        updated_by=entry.updated_by if author else None,
        delete_time=from_ms(entry.replaced_at) if entry.replaced_at and not author else None,
    )


def page_fields(name: str, entries: Iterable[EntryFields], next_page_token: str | None = None) -> dict[str, object]:
    return {name: list(entries)} | ({"next_page_token": next_page_token} if next_page_token else {})


def reply_cost(access: ScopeAccess, entry: StoredEntry, *, contents: bool = True) -> int:
    """Return at least the bytes that the entry takes in Lambda's reply."""
    texts = entry.path, entry.description, entry.updated_by, access.scope, access.store.full_name
    return text_cost(*texts, entry.contents if contents else None) + _FIELD_NAMES_COST
