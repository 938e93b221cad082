"""Entries as Databricks' API shows them. They are plain data, since a page of 5,000 models would be slow."""

from collections.abc import Iterable, Iterator, Sequence

from memhold.api.databricks.entry_models import Entry
from memhold.api.http.reply import Reply
from memhold.entries.records import StoredEntry
from memhold.tenancy.access import ScopeAccess
from memhold.wire.fields import from_ms
from memhold.wire.paging import REPLY_BUDGET, text_cost

_FIELD_NAMES_COST, _RESULT_COST = 460, 100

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


def written(access: ScopeAccess, entry: StoredEntry, **sent: str | None) -> Reply[Entry]:
    """A caller who cannot read gets back only the text that it sent."""
    fields = entry_fields(access, entry)
    for name in () if access.can_read else ("contents", "description"):
        if fields[name] != sent.get(name):
            del fields[name]
    return Reply(fields)


def page_fields(name: str, entries: Iterable[Fields], next_token: str | None = None) -> Fields:
    return {name: list(entries)} | ({"next_page_token": next_token} if next_token else {})


def reply_cost(access: ScopeAccess, entry: StoredEntry, *, contents: bool = True) -> int:
    """Return at least the bytes that the entry takes in Lambda's reply."""
    texts = f"{entry.path}{entry.description}{entry.updated_by}{access.scope}{access.store.full_name}"
    return text_cost(texts + (entry.contents or "") if contents else texts) + _FIELD_NAMES_COST


def within_budget(access: ScopeAccess, found: Sequence[StoredEntry], loaded: Iterator[StoredEntry]) -> Iterator[Fields]:
    """The first results of a search come with their contents, for as long as the reply has room."""
    # Contents that are stored inline are so short that the most results of a search always fit.
    if not any(entry.blob for entry in found):
        yield from (entry_fields(access, entry) for entry in found)
        return
    budget = REPLY_BUDGET - sum(reply_cost(access, entry, contents=False) + _RESULT_COST for entry in found)
    for entry in loaded:
        if (budget := budget - text_cost(entry.contents)) < 0:
            for rest in found[[each.path for each in found].index(entry.path) :]:
                yield entry_fields(access, rest, contents=False) | ({"contents_omitted": True} if rest.size else {})
            return
        yield entry_fields(access, entry)
