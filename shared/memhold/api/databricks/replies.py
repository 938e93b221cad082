"""Entries as Databricks' API shows them. They are plain data, since a page of 5,000 models would be slow."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from memhold.api.databricks.entry_models import Entry
from memhold.api.http.reply import Reply
from memhold.entries.records import StoredEntry
from memhold.search.asking import Hit
from memhold.tenancy.access import ScopeAccess
from memhold.wire.fields import from_ms
from memhold.wire.paging import REPLY_BUDGET, json_cost, text_cost

_FIELD_NAMES_COST, _RESULT_COST = 560, 4000

Fields = dict[str, object]


def entry_fields(access: ScopeAccess, entry: StoredEntry, *, contents: bool = True) -> Fields:
    """Return what the model `Entry` describes."""
    # Most entries were never edited, and making their times is a good part of a long listing.
    created = from_ms(entry.created_at)
    fields = {
        "path": entry.path,
        "contents": entry.contents,
        "scope": access.scope,
        "memory_store_name": access.store.full_name,
        "has_contents": bool(entry.contents or entry.blob),
        "create_time": created,
        "update_time": created if entry.updated_at == entry.created_at else from_ms(entry.updated_at),
        "version": entry.version,
        **entry.attributes(),
    }
    if not contents:
        del fields["contents"]
    return fields


def written(access: ScopeAccess, entry: StoredEntry, **sent: object) -> Reply[Entry]:
    """A caller who cannot read gets back only the text that it sent."""
    fields = entry_fields(access, entry)
    for name in () if access.can_read else ("contents", "description", "metadata"):
        if fields[name] != sent.get(name):
            del fields[name]
    return Reply(fields)


def page_fields(name: str, entries: Iterable[Fields], next_token: str | None = None) -> Fields:
    return {name: list(entries)} | ({"next_page_token": next_token} if next_token else {})


def reply_cost(access: ScopeAccess, entry: StoredEntry, *, contents: bool = True) -> int:
    """Return at least the bytes that the entry takes in Lambda's reply."""
    texts = f"{entry.path}{entry.description}{entry.updated_by}{access.scope}{access.store.full_name}"
    metadata = json_cost(msgspec.json.encode(entry.metadata)) if entry.metadata else 0
    return text_cost(texts + (entry.contents or "") if contents else texts) + metadata + _FIELD_NAMES_COST


def within_budget(
    access: ScopeAccess, hits: Sequence[Hit[StoredEntry]], loaded: Iterator[Hit[StoredEntry]]
) -> Iterator[tuple[Hit[StoredEntry], Fields]]:
    """The first results of a search come with their contents, for as long as the reply has room."""
    # Contents that are stored inline are so short that the most results of a search always fit.
    if not any(hit.document.blob for hit in hits):
        yield from ((hit, entry_fields(access, hit.document)) for hit in hits)
        return
    budget = REPLY_BUDGET - sum(reply_cost(access, hit.document, contents=False) + _RESULT_COST for hit in hits)
    for hit in loaded:
        entry = hit.document
        fits = (budget := budget - text_cost(entry.contents)) >= 0
        omitted = {"contents_omitted": True} if entry.size and not fits else {}
        yield hit, entry_fields(access, entry, contents=fits) | omitted
