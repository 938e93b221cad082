"""Turning a stored entry into a reply."""

from memhold.access.gate import ScopeAccess
from memhold.entries.models import Entry
from memhold.entries.records import StoredEntry
from memhold.fields import from_ms
from memhold.paging import text_cost

_FIELD_NAMES_COST = 360


def to_reply(
    access: ScopeAccess, entry: StoredEntry, *, contents: bool = True, description: bool = True, author: bool = False
) -> Entry:
    return Entry(
        path=entry.path,
        contents=entry.contents if contents else None,
        description=entry.description if description else None,
        scope=access.scope,
        memory_store_name=access.store.full_name,
        has_contents=bool(entry.contents or entry.blob),
        create_time=from_ms(entry.created_at),
        update_time=from_ms(entry.updated_at),
        version=entry.version,
        expire_time=None if entry.expires_at is None else from_ms(entry.expires_at),
        updated_by=entry.updated_by if author else None,
    )


def reply_cost(access: ScopeAccess, entry: StoredEntry, *, contents: bool = True) -> int:
    """Return at least the bytes that the entry takes in Lambda's reply."""
    texts = entry.path, entry.description, entry.updated_by, access.scope, access.store.full_name
    return text_cost(*texts, entry.contents if contents else None) + _FIELD_NAMES_COST
