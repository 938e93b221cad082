"""Reading a store through Memhold's own API, as the lines of an export."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from memhold.api.openai.models import LARGEST_PAGE
from memhold.blocks.models import UNNAMED_BLOCK
from memhold.client import MemoryClient
from memhold.client.calls import fill, given
from memhold.client.transfer.lines import FORMAT, FORMAT_VERSION, ExportedStore
from memhold.client.transfer.problems import TransferError
from memhold.client.transfer.writing import Line, line
from memhold.errors import NotFound
from memhold.transfer.models import ImportedConversation, ImportedEntry
from memhold.wire.urls import BLOCK_MEMORY, STORE, UC

CONVERSATION = UC + "/conversations/{conversation_id}"


def export_store(client: MemoryClient, store: str, scopes: Sequence[str] = ()) -> Iterator[Line]:
    """Export the scopes named, or all."""
    yield header_line(client, store)
    for name in scopes:
        # A misspelt scope must not replace a good export with an empty one.
        if next(client.list_scopes(store, prefix=name, page_size=1), None) != name:
            raise NotFound(f"scope {name}")
    for name in scopes or client.list_scopes(store):
        bound = client.bind(store=store, scope=name)
        yield from _entries(client, store, name)
        yield from _conversations(bound, name)
        for workflow in bound.list_workflows():
            yield from _block_records(bound, name, workflow)


def header_line(client: MemoryClient, store: str) -> Line:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    found = client.request("GET", fill(STORE, store=store))
    settings = _known(found, ExportedStore) | {"name": found["full_name"]}
    return line("header", format=FORMAT, version=FORMAT_VERSION, exported_at=now, store=settings)


def entry_line(scope: str, entry: Mapping[str, Any]) -> Line:
    fields = {**entry, "scope": scope, "contents": entry.get("contents") or ""}
    # What is as by default is left out, so that it stays a default after an import.
    fields |= {name: entry.get(name) or None for name in ("description", "metadata", "pinned")}
    if entry.get("event_time") == entry.get("update_time"):
        fields["event_time"] = None
    return line("deleted_entry" if entry.get("delete_time") else "entry", **_known(fields, ImportedEntry))


def listed_entries(
    client: MemoryClient, store: str, scope: str, verb: str = "", **query: str
) -> Iterator[dict[str, Any]]:
    while True:
        page = client.request("GET", fill(f"{STORE}/entries{verb}", store=store), query={"scope": scope, **query})
        yield from page.get("entries") or ()
        if not page.get("next_page_token"):
            return
        query["page_token"] = _advanced(query.get("page_token"), page["next_page_token"])


def item_lines(client: MemoryClient, conversation_id: str, **options: str) -> Iterator[Line]:
    path = fill(f"{CONVERSATION}/items", conversation_id=conversation_id)
    query: dict[str, Any] = {"order": "asc", "limit": LARGEST_PAGE, **options}
    while True:
        page = client.request("GET", path, query=query)
        items = page.get("data") or ()
        for item, time in zip_longest(items, page.get("event_times") or ()):
            yield line("item", conversation_id=conversation_id, item=item, **given(event_time=time))
        if not page.get("has_more"):
            return
        query["after"] = _advanced(query.get("after"), page.get("last_id") or (items[-1]["id"] if items else None))


def _entries(client: MemoryClient, store: str, scope: str) -> Iterator[Line]:
    # For each path that is written, its entry's id. As hashes, so that memory stays nearly level.
    written: dict[bytes, int] = {}
    for entry in listed_entries(client, store, scope, view="full", with_ids="true"):
        written[_digest(entry["path"])] = hash(entry.get("entry_id"))
        yield entry_line(scope, entry)
    yield from (entry_line(scope, entry) for entry in listed_entries(client, store, scope, ":trash", view="full"))
    # Last, since a rename or an undelete can carry an entry past either listing.
    for entry in listed_entries(client, store, scope, view="full", with_ids="true", moved="true"):
        if (path := _digest(entry["path"])) not in written:
            written[path] = hash(entry.get("entry_id"))
            yield entry_line(scope, entry)
        elif written[path] != hash(entry.get("entry_id")):
            raise TransferError(f"another entry was moved to {entry['path']} in scope {scope} meanwhile; export again")


def _digest(path: str) -> bytes:
    return hashlib.blake2b(path.encode(), digest_size=12).digest()


def _conversations(client: MemoryClient, scope: str) -> Iterator[Line]:
    for conversation in client.list_conversations(order="asc"):
        fields = conversation.model_dump(mode="json", include=set(ImportedConversation.model_fields) - {"scope"})
        yield line("conversation", scope=scope, scope_kind=conversation.scope.kind, **fields)
        # It was deleted, or it expired, after it was listed.
        with suppress(NotFound):
            yield from item_lines(client, conversation.id, with_times="true")


def _block_records(client: MemoryClient, scope: str, workflow: str) -> Iterator[Line]:
    """Page by page, since `list_block_records` would hold a whole history in memory."""
    query: dict[str, Any] = {"workflowId": workflow, "timestamps": True}
    begun = None
    while True:
        page = client.request("GET", BLOCK_MEMORY, query=query)
        for record in page["memories"]:
            if begun != (key := (record["conversationId"], record["blockId"], record["createTime"])):
                begun = key
                yield line(
                    "block_record",
                    scope=scope,
                    workflow_id=workflow,
                    conversation_id=record["conversationId"],
                    block_id=record["blockId"],
                    block_name=None if record["blockName"] == UNNAMED_BLOCK else record["blockName"],
                    create_time=record["createTime"],
                    update_time=record["updateTime"],
                )
            for message, time in zip_longest(record["data"], record.get("eventTimes") or ()):
                yield line("message", **message, **given(event_time=time))
        if not page.get("nextPageToken"):
            return
        query["pageToken"] = page["nextPageToken"]


def _known(fields: Mapping[str, Any], model: type[ExportedStore | ImportedEntry]) -> dict[str, Any]:
    return {name: fields[name] for name in model.model_fields if fields.get(name) is not None}


def _advanced(position: str | None, following: str | None) -> str:
    if not following or following == position:
        raise TransferError("the server says that a listing goes on, and gives no way to its next page")
    return following
