"""Getting and listing entries, their versions and the trash."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from memhold.entries.changes import key_in_trash
from memhold.entries.keys import trash_range, trash_sort_prefix
from memhold.entries.paths import ROOT
from memhold.entries.records import StoredEntry
from memhold.entries.repository import EntryRepository
from memhold.errors import NotFound
from memhold.storage.backend import Backend
from memhold.storage.space import Space
from memhold.tenancy.access import ScopeAccess
from memhold.wire.filters import Filter
from memhold.wire.paging import PageOf, PageTokens, page_size

# Databricks' own client never asks for a second page.
_ENTRIES_PAGE = 5000
_VERSIONS_PAGE, _LARGEST_VERSIONS_PAGE = 100, 1000
_ENTRY_ID = re.compile(r"[\w-]{16}")

Cost = Callable[[StoredEntry], int]


class Listing(NamedTuple):
    prefix: str = ""
    size: int | None = None
    token: str | None = None
    with_contents: bool = False
    # What an entry takes of the reply's budget.
    cost: Cost | None = None
    filter: Filter | None = None


def existing_space(access: ScopeAccess) -> Space:
    if access.space is None:
        raise NotFound("memory entry", param="path")
    return access.space


@dataclass
class EntryReader:
    backend: Backend
    rows: EntryRepository

    def get(self, access: ScopeAccess, path: str) -> StoredEntry:
        space = existing_space(access)
        return self.loaded(space, self.rows.get(space, path))

    def page(self, access: ScopeAccess, listing: Listing, among: Iterable[str] | None = None) -> PageOf[StoredEntry]:
        """In path order. With `among`, only those paths are read."""
        tokens, prefix = PageTokens("entries", access.store.id, access.scope, listing.prefix), listing.prefix
        after, size = tokens.cursor(listing.token, prefix=prefix if prefix.startswith(ROOT) else ROOT), _size(listing)
        if (space := access.space) is None:
            return PageOf([])
        if among is None:
            found = self.rows.walk(space, prefix=prefix, after=after, batch=size + 1)
        else:
            paths = sorted(path for path in among if path.startswith(prefix) and path > (after or ""))
            found = self.rows.at(space, paths, batch=size + 1)
        return tokens.page(self._shown(access, found, listing), size, lambda entry: entry.path, listing.cost)

    def moved(self, access: ScopeAccess, listing: Listing) -> PageOf[StoredEntry]:
        """Those that were renamed or undeleted in the last day."""
        tokens = PageTokens("moved", access.store.id, access.scope, listing.prefix)
        if (after := tokens.cursor(listing.token)) and not _ENTRY_ID.fullmatch(after):
            raise tokens.refusal()
        found = self.rows.moved(access.space, after=after) if access.space else ()
        return tokens.page(self._shown(access, found, listing), _size(listing), lambda entry: entry.id, listing.cost)

    def trash(self, access: ScopeAccess, listing: Listing) -> PageOf[StoredEntry]:
        tokens, size = PageTokens("trash", access.store.id, access.scope, listing.prefix), _size(listing)
        after = tokens.cursor(listing.token, prefix=trash_sort_prefix(listing.prefix))
        if (space := access.space) is None:
            return PageOf([])
        window, now = access.store.retention.trash, self.backend.clock()
        found = self.rows.trashed(trash_range(space, listing.prefix), after=after, batch=size + 1)
        kept = self._shown(access, (entry for entry in found if entry.is_kept(window, now)), listing)
        return tokens.page(kept, size, lambda entry: key_in_trash(space, entry).sort, listing.cost)

    def history(
        self, access: ScopeAccess, path: str, size: int | None, token: str | None, cost: Cost
    ) -> PageOf[StoredEntry]:
        """Newest first, starting with the entry itself."""
        tokens = PageTokens("history", access.store.id, access.scope, path)
        if (cursor := tokens.cursor(token)) and not (cursor.isascii() and cursor.isdigit()):
            raise tokens.refusal()
        entry, size = self.get(access, path), page_size(size, default=_VERSIONS_PAGE, cap=_LARGEST_VERSIONS_PAGE)
        earlier = self._before(access, entry, int(cursor) if cursor else entry.version, size + 1)
        return tokens.page(chain([] if cursor else [entry], earlier), size, lambda each: str(each.version), cost)

    def version(self, access: ScopeAccess, entry: StoredEntry, number: int) -> StoredEntry | None:
        """Return one version of a loaded entry, with its contents, if it is still kept."""
        found = entry if number >= entry.version else next(self._before(access, entry, number + 1, 1), None)
        return replace(found, replaced_at=None) if found and found.version == number else None

    def live(self, found: StoredEntry | None) -> StoredEntry:
        if found is None or not found.is_live(self.backend.clock()):
            raise NotFound("memory entry", param="path")
        return found

    def loaded(self, space: Space, found: StoredEntry | None) -> StoredEntry:
        """Return the live entry with its contents."""
        return self.live(next(self.rows.with_contents(space, [self.live(found)]), None))

    def _before(self, access: ScopeAccess, entry: StoredEntry, number: int, batch: int) -> Iterator[StoredEntry]:
        window = access.store.retention.history
        return self.rows.earlier_versions(existing_space(access), entry, window, before=number, batch=batch)

    def _shown(self, access: ScopeAccess, found: Iterable[StoredEntry], listing: Listing) -> Iterator[StoredEntry]:
        now = self.backend.clock()
        live = (entry for entry in found if entry.is_live(now) and entry.path.startswith(listing.prefix))
        if listing.filter:
            live = (entry for entry in live if entry.passes(listing.filter))
        if access.space and listing.with_contents:
            return self.rows.with_contents(access.space, live, step=_size(listing) + 1)
        return live


def _size(listing: Listing) -> int:
    return page_size(listing.size, default=_ENTRIES_PAGE, cap=_ENTRIES_PAGE)
