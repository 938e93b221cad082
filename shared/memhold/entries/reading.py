"""Getting and listing entries and their versions."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.entries.models import Entry, EntryPage, GetEntry, ListEntries, ListTrash, ListVersions, VersionPage
from memhold.entries.paths import ROOT
from memhold.entries.records import StoredEntry
from memhold.entries.replies import entry_fields, page_fields, reply_cost
from memhold.entries.repository import EntryRepository
from memhold.entries.trash import sort_prefix, trash_sort
from memhold.errors import NotFound
from memhold.paging import Listing, page_size, take_page
from memhold.reply import Reply
from memhold.scopes.space import Space

# The official client never asks for a second page.
_ENTRIES_PAGE = 5000
_VERSIONS_PAGE, _LARGEST_VERSIONS_PAGE = 100, 1000
_ENTRY_ID = re.compile(r"[\w-]{16}")


def entry_not_found() -> NotFound:
    return NotFound("memory entry", param="path")


def existing_space(access: ScopeAccess) -> Space:
    if access.space is None:
        raise entry_not_found()
    return access.space


class EntryReader:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)
        self._clock = backend.clock

    def get(self, caller: Caller, full_name: str | None, request: GetEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        space = existing_space(access)
        return Reply(entry_fields(access, self.loaded(space, self._entries.get(space, request.path))))

    def list(self, caller: Caller, full_name: str | None, request: ListEntries) -> Reply[EntryPage]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        prefix = request.path_prefix or ""
        listing = Listing("moved" if request.moved else "entries", access.store.id, access.scope, prefix)
        start = "" if request.moved else prefix if prefix.startswith(ROOT) else ROOT
        after = listing.cursor(request.page_token, prefix=start)
        if request.moved and after and not _ENTRY_ID.fullmatch(after):
            raise listing.refusal()

        def walk(space: Space, batch: int) -> Iterator[StoredEntry]:
            if request.moved:
                return (entry for entry in self._entries.moved(space, after=after) if entry.path.startswith(prefix))
            return self._entries.walk(space, prefix=prefix, after=after, batch=batch)

        return self._page(access, request, walk, lambda last: listing.token(last.id if request.moved else last.path))

    def trash(self, caller: Caller, full_name: str | None, request: ListTrash) -> Reply[EntryPage]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        prefix, window, now = request.path_prefix or "", access.store.retention.trash, self._clock()
        listing = Listing("trash", access.store.id, access.scope, prefix)
        after = listing.cursor(request.page_token, prefix=sort_prefix(prefix))

        def walk(space: Space, batch: int) -> Iterator[StoredEntry]:
            found = self._entries.trashed(space, prefix, after=after, batch=batch)
            return (entry for entry in found if entry.is_kept(window, now))

        return self._page(access, request, walk, lambda last: listing.token(trash_sort(last)))

    def _page(
        self,
        access: ScopeAccess,
        request: ListTrash,
        walk: Callable[[Space, int], Iterator[StoredEntry]],
        token: Callable[[StoredEntry], str],
    ) -> Reply[EntryPage]:
        if access.space is None:
            return Reply(page_fields("entries", []))
        size = page_size(request.page_size, default=_ENTRIES_PAGE, cap=_ENTRIES_PAGE)
        now, full = self._clock(), request.view == "full"
        live: Iterator[StoredEntry] = (entry for entry in walk(access.space, size + 1) if entry.is_live(now))
        if full:
            live = self._entries.with_contents(access.space, live, step=size + 1)
        page, more = take_page(live, size, partial(reply_cost, access, contents=full))
        entries = (entry_fields(access, entry, contents=full) for entry in page)
        return Reply(page_fields("entries", entries, token(page[-1]) if more else None))

    def history(self, caller: Caller, full_name: str | None, request: ListVersions) -> Reply[VersionPage]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.READ)
        listing = Listing("history", access.store.id, access.scope, request.path)
        cursor = listing.cursor(request.page_token)
        if cursor and not (cursor.isascii() and cursor.isdigit()):
            raise listing.refusal()
        space = existing_space(access)
        entry = self.loaded(space, self._entries.get(space, request.path))
        size = page_size(request.page_size, default=_VERSIONS_PAGE, cap=_LARGEST_VERSIONS_PAGE)
        before = int(cursor) if cursor else entry.version
        earlier = self._entries.earlier_versions(
            space, entry, access.store.retention.history, before=before, batch=size + 1
        )
        versions = chain([] if cursor else [entry], earlier)
        page, more = take_page(versions, size, partial(reply_cost, access))
        shown = (entry_fields(access, version, author=True) for version in page)
        return Reply(page_fields("versions", shown, listing.token(str(page[-1].version)) if more else None))

    def live(self, found: StoredEntry | None) -> StoredEntry:
        if found is None or not found.is_live(self._clock()):
            raise entry_not_found()
        return found

    def loaded(self, space: Space, found: StoredEntry | None) -> StoredEntry:
        """Return the live entry with its contents."""
        return self.live(next(self._entries.with_contents(space, [self.live(found)]), None))

    def version(self, access: ScopeAccess, entry: StoredEntry, number: int) -> StoredEntry | None:
        """Return one version of a loaded entry, with its contents, if it is still kept."""
        if number >= entry.version:
            return entry if number == entry.version else None
        space, window = existing_space(access), access.store.retention.history
        found = next(self._entries.earlier_versions(space, entry, window, before=number + 1, batch=1), None)
        return replace(found, replaced_at=None) if found and found.version == number else None
