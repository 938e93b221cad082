"""The routes of entries and their search."""

from functools import partial
from typing import Annotated

import msgspec

from memhold.api.databricks import entry_models as models
from memhold.api.databricks.replies import entry_fields, page_fields, reply_cost, within_budget, written
from memhold.api.http.reply import Reply
from memhold.api.http.router import From, Router
from memhold.entries.reading import EntryReader, Listing
from memhold.entries.writing import EntryWriter
from memhold.recall.searches import Searches
from memhold.search.asking import Wanted
from memhold.search.models import EXCERPT_CHARACTERS
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import FullName
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import Empty, from_ms
from memhold.wire.filters import parse_filter
from memhold.wire.paging import REPLY_BUDGET, json_cost
from memhold.wire.urls import STORE

router = Router("entries")

_ENTRIES = f"{STORE}/entries"


def _to_read(gate: Gate, caller: Caller, full_name: FullName, request: models.InScope) -> ScopeAccess:
    return gate.open_scope(caller, full_name, request.scope, Privilege.READ)


def _to_write(gate: Gate, caller: Caller, full_name: FullName, request: models.InScope) -> ScopeAccess:
    needs = request.needs if isinstance(request, models.UpdateEntry) else [Privilege.WRITE]
    return gate.open_scope(caller, full_name, request.scope, *needs)


Readable = Annotated[ScopeAccess, From(_to_read)]
Writable = Annotated[ScopeAccess, From(_to_write)]


@router.post(_ENTRIES, idempotent=True)
def create_entry(access: Writable, request: models.CreateEntry, entry_writer: EntryWriter) -> Reply[models.Entry]:
    """Create an entry. `scope` and `overwrite` may also come in the query."""
    entry = entry_writer.create(access, request, overwrite=request.overwrite, expected_version=request.expected_version)
    return written(
        access,
        entry,
        contents=request.contents or "",
        description=request.description or "",
        metadata=request.metadata or {},
    )


@router.post(f"{_ENTRIES}:batchCreate", idempotent=True)
def create_entries(
    access: Writable, request: models.CreateEntries, entry_writer: EntryWriter
) -> Reply[models.EntryPage]:
    """Create several entries, all or none."""
    created = entry_writer.create_many(access, request.entries)
    return Reply(page_fields("entries", (entry_fields(access, entry, contents=False) for entry in created)))


@router.get(f"{_ENTRIES}:get")
def get_entry(access: Readable, request: models.GetEntry, entry_reader: EntryReader) -> Reply[models.Entry]:
    """Get an entry."""
    return Reply(entry_fields(access, entry_reader.get(access, request.path)))


@router.get(_ENTRIES)
def list_entries(access: Readable, request: models.ListEntries, searches: Searches) -> Reply[models.EntryPage]:
    """List a scope's entries in path order, with contents if `view` is `full`."""
    read, listing = searches.entry_reader.moved if request.moved else searches.entry_page, _listing(access, request)
    # A page without contents nearly always fits a reply, and measuring it whole is quicker than entry by entry.
    for attempt in [listing] if listing.with_contents else [listing._replace(cost=None), listing]:
        page, token = read(access, attempt)
        shown = (entry_fields(access, entry, contents=listing.with_contents) for entry in page)
        if request.with_ids:
            shown = (fields | {"entry_id": entry.id} for fields, entry in zip(shown, page, strict=True))
        if json_cost(encoded := msgspec.json.encode(page_fields("entries", shown, token))) <= REPLY_BUDGET:
            break
    return Reply(msgspec.Raw(encoded))


@router.post(f"{_ENTRIES}:search")
def search_entries(access: Readable, request: models.SearchEntries, searches: Searches) -> Reply[models.SearchResults]:
    """Find a scope's entries by their path, description and contents, best first."""
    question = searches.ask(request.query, request.mode)
    wanted = Wanted(request.count, request.path_prefix or "", parse_filter(request.filter), request.min_relevance)
    hits, pending = searches.entries(access.space, question, wanted)
    results = [
        {
            "memory_entry": fields,
            "score": score,
            "relevance": relevance,
            "excerpt": question.excerpt(entry.contents or entry.description, EXCERPT_CHARACTERS),
        }
        for (entry, score, relevance), fields in within_budget(access, hits, searches.loaded(access.space, hits))
    ]
    state = {"pending": pending, "degraded": question.is_degraded}
    return Reply({"results": results} | {name: value for name, value in state.items() if value})


@router.patch(_ENTRIES, idempotent=True)
def update_entry(access: Writable, request: models.UpdateEntry, entry_writer: EntryWriter) -> Reply[models.Entry]:
    """Apply one edit to an entry, or set its other fields."""
    contents = request.replace_all.contents if request.replace_all else None
    entry = entry_writer.update(access, request)
    return written(access, entry, contents=contents, description=request.description, metadata=request.metadata)


@router.delete(_ENTRIES, idempotent=True)
def delete_entry(access: Writable, request: models.DeleteEntry, entry_writer: EntryWriter) -> Empty:
    """Move an entry and its history to the trash, or with `purge` delete them for good."""
    entry_writer.delete(access, request, purge=request.purge)
    return Empty()


@router.get(f"{_ENTRIES}:trash")
def list_trash(access: Readable, request: models.ListTrash, entry_reader: EntryReader) -> Reply[models.EntryPage]:
    """List the deleted entries that can be brought back, in path order."""
    (page, token), full = entry_reader.trash(access, _listing(access, request)), request.view == "full"
    shown = (entry_fields(access, old, contents=full) | {"delete_time": from_ms(old.replaced_at or 0)} for old in page)
    return Reply(page_fields("entries", shown, token))


@router.post(f"{_ENTRIES}:undelete", idempotent=True)
def undelete_entry(access: Writable, request: models.UndeleteEntry, entry_writer: EntryWriter) -> Reply[models.Entry]:
    """Bring back the entry that was last deleted at a path, with its history."""
    return written(access, entry_writer.undelete(access, request.path))


@router.post(f"{_ENTRIES}:rename", idempotent=True)
def rename_entry(access: Writable, request: models.RenameEntry, entry_writer: EntryWriter) -> Reply[models.Entry]:
    """Move an entry, with its history, to a free path."""
    return written(access, entry_writer.rename(access, request, request.new_path))


@router.get(f"{_ENTRIES}:history")
def list_versions(
    access: Readable, request: models.ListVersions, entry_reader: EntryReader
) -> Reply[models.VersionPage]:
    """List an entry's versions, newest first."""
    cost = partial(reply_cost, access)
    page, token = entry_reader.history(access, request.path, request.page_size, request.page_token, cost)
    shown = (entry_fields(access, version) | {"updated_by": version.updated_by} for version in page)
    return Reply(page_fields("versions", shown, token))


@router.delete(f"{_ENTRIES}:history", idempotent=True)
def drop_versions(access: Writable, request: models.ChangeEntry, entry_writer: EntryWriter) -> Empty:
    """Drop an entry's earlier versions."""
    entry_writer.drop_history(access, request)
    return Empty()


@router.post(f"{_ENTRIES}:restore", idempotent=True)
def restore_entry(access: Writable, request: models.RestoreEntry, entry_writer: EntryWriter) -> Reply[models.Entry]:
    """Write an earlier version's text as a new version."""
    return written(access, entry_writer.restore(access, request, request.version))


def _listing(access: ScopeAccess, request: models.ListTrash) -> Listing:
    full = request.view == "full"
    cost = partial(reply_cost, access, contents=full)
    return Listing(
        request.path_prefix or "", request.page_size, request.page_token, full, cost, parse_filter(request.filter)
    )
