from memhold.access.caller import Caller
from memhold.entries.models import (
    ChangeEntry,
    CreateEntries,
    CreateEntry,
    DeleteEntry,
    Entry,
    EntryPage,
    GetEntry,
    ListEntries,
    ListTrash,
    ListVersions,
    RenameEntry,
    RestoreEntry,
    UndeleteEntry,
    UpdateEntry,
    VersionPage,
)
from memhold.entries.reading import EntryReader
from memhold.entries.writing import EntryWriter
from memhold.fields import Empty
from memhold.reply import Reply
from memhold.stores.models import FullName
from memhold.urls import STORE
from memhold.web.router import Router

router = Router("entries")

_ENTRIES = f"{STORE}/entries"


@router.post(_ENTRIES, idempotent=True)
def create_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: CreateEntry) -> Reply[Entry]:
    """Create an entry. `scope` and `overwrite` may also come in the query."""
    return entries.create(caller, full_name, request)


@router.post(f"{_ENTRIES}:batchCreate", idempotent=True)
def create_entries(
    entries: EntryWriter, caller: Caller, full_name: FullName, request: CreateEntries
) -> Reply[EntryPage]:
    """Create several entries, all or none."""
    return entries.create_many(caller, full_name, request)


@router.get(f"{_ENTRIES}:get")
def get_entry(entries: EntryReader, caller: Caller, full_name: FullName, request: GetEntry) -> Reply[Entry]:
    """Get an entry."""
    return entries.get(caller, full_name, request)


@router.get(_ENTRIES)
def list_entries(entries: EntryReader, caller: Caller, full_name: FullName, request: ListEntries) -> Reply[EntryPage]:
    """List a scope's entries in path order, with contents if `view` is `full`."""
    return entries.list(caller, full_name, request)


@router.patch(_ENTRIES, idempotent=True)
def update_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: UpdateEntry) -> Reply[Entry]:
    """Apply one edit to an entry, or set its description or expiry."""
    return entries.update(caller, full_name, request)


@router.delete(_ENTRIES, idempotent=True)
def delete_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: DeleteEntry) -> Empty:
    """Move an entry and its history to the trash, or with `purge` delete them for good."""
    entries.delete(caller, full_name, request)
    return Empty()


@router.get(f"{_ENTRIES}:trash")
def list_trash(entries: EntryReader, caller: Caller, full_name: FullName, request: ListTrash) -> Reply[EntryPage]:
    """List the deleted entries that can be brought back, in path order."""
    return entries.trash(caller, full_name, request)


@router.post(f"{_ENTRIES}:undelete", idempotent=True)
def undelete_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: UndeleteEntry) -> Reply[Entry]:
    """Bring back the entry that was last deleted at a path, with its history."""
    return entries.undelete(caller, full_name, request)


@router.post(f"{_ENTRIES}:rename", idempotent=True)
def rename_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: RenameEntry) -> Reply[Entry]:
    """Move an entry, with its history, to a free path."""
    return entries.rename(caller, full_name, request)


@router.get(f"{_ENTRIES}:history")
def list_versions(
    entries: EntryReader, caller: Caller, full_name: FullName, request: ListVersions
) -> Reply[VersionPage]:
    """List an entry's versions, newest first."""
    return entries.history(caller, full_name, request)


@router.delete(f"{_ENTRIES}:history", idempotent=True)
def drop_versions(entries: EntryWriter, caller: Caller, full_name: FullName, request: ChangeEntry) -> Empty:
    """Drop an entry's earlier versions."""
    entries.drop_history(caller, full_name, request)
    return Empty()


@router.post(f"{_ENTRIES}:restore", idempotent=True)
def restore_entry(entries: EntryWriter, caller: Caller, full_name: FullName, request: RestoreEntry) -> Reply[Entry]:
    """Write an earlier version's text as a new version."""
    return entries.restore(caller, full_name, request)
