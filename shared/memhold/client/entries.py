"""Entries and search. `bind` may supply the store, and `bind` or the token the scope."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from memhold.api.databricks.entry_models import Entry, EntryPage, SearchResult, SearchResults, VersionPage
from memhold.client.calls import UNSET, Call, Pages, Unset, fill, given, idempotent, nothing, nullable, to_json
from memhold.client.methods import store_call, store_listing
from memhold.entries.edits import Insert, ReplaceAll, StrReplace
from memhold.entries.models import NewEntry
from memhold.errors import InvalidParameter
from memhold.search.models import Mode
from memhold.wire.urls import STORE


def _entries(store: str, verb: str = "") -> str:
    return fill(f"{STORE}/entries{verb}", store=store)


def _edit_field(edit: object) -> str:
    for kind, field in ((ReplaceAll, "replace_all"), (StrReplace, "str_replace"), (Insert, "insert")):
        if isinstance(edit, kind):
            return field
    raise InvalidParameter("edit", "must be a ReplaceAll, StrReplace or Insert, from memhold.entries.edits")


class EntryMethods:
    @store_call
    def create_entry(
        self,
        store: str,
        path: str,
        contents: str | None = None,
        *,
        scope: str | None = None,
        description: str | None = None,
        expire_time: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
        event_time: datetime | None = None,
        pinned: bool | None = None,
        overwrite: bool = False,
        expected_version: int | None = None,
    ) -> Call[Entry]:
        """Create an entry. With `overwrite`, replace the one that is at the path."""
        body = given(scope=scope, path=path, contents=contents, description=description, expire_time=expire_time)
        body |= given(metadata=metadata, event_time=event_time, pinned=pinned, expected_version=expected_version)
        return Call("POST", _entries(store), Entry.model_validate_json, {"overwrite": True} if overwrite else {}, body)

    @store_call
    def create_entries(
        self, store: str, entries: Iterable[NewEntry | Mapping[str, Any]], *, scope: str | None = None
    ) -> Call[list[Entry]]:
        """Create up to 40 entries, all or none, and return them without contents."""
        body = given(scope=scope, entries=list(entries))
        path = _entries(store, ":batchCreate")
        return Call("POST", path, lambda reply: EntryPage.model_validate_json(reply).entries, body=body)

    @store_call
    def get_entry(self, store: str, path: str, *, scope: str | None = None) -> Call[Entry]:
        """Get an entry."""
        return Call("GET", _entries(store, ":get"), Entry.model_validate_json, given(scope=scope, path=path))

    @store_listing
    def list_entries(
        self,
        store: str,
        *,
        scope: str | None = None,
        path_prefix: str | None = None,
        with_contents: bool = False,
        page_size: int | None = None,
        filter: Mapping[str, Any] | None = None,
    ) -> Pages[Entry]:
        """List a scope's entries in path order."""
        query = given(scope=scope, path_prefix=path_prefix, view="full" if with_contents else None, page_size=page_size)
        query |= {} if filter is None else {"filter": to_json("filter", filter).decode()}
        return Pages(Call("GET", _entries(store), EntryPage.model_validate_json, query), lambda page: page.entries)

    @store_call
    def search_entries(
        self,
        store: str,
        query: str,
        *,
        scope: str | None = None,
        path_prefix: str | None = None,
        top_k: int | None = None,
        filter: Mapping[str, Any] | None = None,
        mode: Mode | None = None,
        min_relevance: float | None = None,
    ) -> Call[list[SearchResult]]:
        """Find the entries that best match keywords or a question, best first."""
        body = given(scope=scope, query=query, path_prefix=path_prefix, top_k=top_k)
        body |= given(filter=filter, mode=mode, min_relevance=min_relevance)
        path = _entries(store, ":search")
        return Call(
            "POST", path, lambda reply: SearchResults.model_validate_json(reply).results, body=body, repeatable=True
        )

    @store_call
    def update_entry(
        self,
        store: str,
        path: str,
        edit: ReplaceAll | StrReplace | Insert | None = None,
        *,
        scope: str | None = None,
        description: str | None = None,
        expire_time: datetime | Unset | None = UNSET,
        metadata: Mapping[str, Any] | None = None,
        event_time: datetime | Unset | None = UNSET,
        pinned: bool | None = None,
        expected_version: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Entry]:
        """Apply one edit, or set other fields. A time of None is cleared, and `metadata` is replaced whole."""
        body = given(scope=scope, path=path, description=description, expected_version=expected_version)
        body |= given(metadata=metadata, pinned=pinned) | nullable(expire_time=expire_time, event_time=event_time)
        if edit is not None:
            field = _edit_field(edit)
            body[field] = vars(edit)
        return Call("PATCH", _entries(store), Entry.model_validate_json, body=body, headers=idempotent(idempotency_key))

    @store_call
    def delete_entry(
        self,
        store: str,
        path: str,
        *,
        scope: str | None = None,
        expected_version: int | None = None,
        purge: bool = False,
    ) -> Call[None]:
        """Move an entry and its history to the trash. `purge` skips the trash, and empties it for this path."""
        query = given(scope=scope, path=path, expected_version=expected_version, purge=purge or None)
        return Call("DELETE", _entries(store), nothing, query)

    @store_listing
    def list_trash(
        self,
        store: str,
        *,
        scope: str | None = None,
        path_prefix: str | None = None,
        with_contents: bool = False,
        page_size: int | None = None,
    ) -> Pages[Entry]:
        """List the deleted entries that can be brought back, in path order."""
        query = given(scope=scope, path_prefix=path_prefix, view="full" if with_contents else None, page_size=page_size)
        first = Call("GET", _entries(store, ":trash"), EntryPage.model_validate_json, query)
        return Pages(first, lambda page: page.entries)

    @store_call
    def undelete_entry(self, store: str, path: str, *, scope: str | None = None) -> Call[Entry]:
        """Bring back the entry that was last deleted at the path, with its history."""
        return Call("POST", _entries(store, ":undelete"), Entry.model_validate_json, body=given(scope=scope, path=path))

    @store_call
    def rename_entry(
        self, store: str, path: str, new_path: str, *, scope: str | None = None, expected_version: int | None = None
    ) -> Call[Entry]:
        """Move an entry, with its history, to a free path."""
        body = given(scope=scope, path=path, new_path=new_path, expected_version=expected_version)
        return Call("POST", _entries(store, ":rename"), Entry.model_validate_json, body=body)

    @store_listing
    def list_versions(
        self, store: str, path: str, *, scope: str | None = None, page_size: int | None = None
    ) -> Pages[Entry]:
        """List an entry's versions, newest first, the current one included."""
        query = given(scope=scope, path=path, page_size=page_size)
        first = Call("GET", _entries(store, ":history"), VersionPage.model_validate_json, query)
        return Pages(first, lambda page: page.versions)

    @store_call
    def drop_versions(
        self, store: str, path: str, *, scope: str | None = None, expected_version: int | None = None
    ) -> Call[None]:
        """Drop an entry's earlier versions."""
        query = given(scope=scope, path=path, expected_version=expected_version)
        return Call("DELETE", _entries(store, ":history"), nothing, query)

    @store_call
    def restore_entry(
        self, store: str, path: str, version: int, *, scope: str | None = None, expected_version: int | None = None
    ) -> Call[Entry]:
        """Write an earlier version's text as a new version."""
        body = given(scope=scope, path=path, version=version, expected_version=expected_version)
        return Call("POST", _entries(store, ":restore"), Entry.model_validate_json, body=body)
