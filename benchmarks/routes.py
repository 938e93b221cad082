"""Every route of the API, at the usual size and at ten times that."""

import secrets
from base64 import b64encode
from collections.abc import Callable
from functools import partial

from benchmarks import report
from benchmarks.connection import Connection
from benchmarks.workload import COLUMNS, CONVERSATIONS, NATIVE_STORE, PERMISSIONS, SCOPE, Case, Workload, both_sizes
from memhold.api.families import endpoints
from memhold.entries.models import MAX_BATCH_ENTRIES
from memhold.wire.urls import BLOCK_MEMORY, IMPORT, MEMHOLD
from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, TOKENS

_IMPORT = IMPORT.format(full_name=STORE_NAME)
_SCHEMA = {"catalog_name": "main", "schema_name": "default"}
_TIME = "2026-01-01T00:00:00Z"
_TIMES = {"create_time": _TIME, "update_time": _TIME}
_IMPORTED = 20


def _call(method: str, http: Connection, path: str, /, **fields: object) -> Callable[[], object]:
    return partial(http.send, method, path, **fields)


_get, _post, _patch, _delete = (partial(_call, method) for method in ("GET", "POST", "PATCH", "DELETE"))


def _recall(w: Workload) -> Callable[[], object]:
    window = {"conversation_id": w.conversation.rpartition("/")[2], "history_tokens": 2000}
    return _post(w.user, f"{NATIVE_STORE}/recall", query=w.question(), **window)


def _undelete_entry(w: Workload) -> Callable[[], object]:
    w.user.send("DELETE", ENTRIES, path=(path := w.new_entry()))
    return _post(w.user, f"{ENTRIES}:undelete", path=path)


def _import_entries(w: Workload) -> Callable[[], object]:
    entries = [{"scope": "imported", **w.note(), **_TIMES} for _ in range(_IMPORTED)]
    return _post(w.app, f"{_IMPORT}/entries", entries=entries)


def _import_conversation(w: Workload) -> Callable[[], object]:
    conversation = {"scope": SCOPE, "id": f"conv_{secrets.token_hex(24)}", "metadata": {}, **_TIMES}
    items = [{"id": w.name(), "type": "message", **w.message()} for _ in range(_IMPORTED)]
    return _post(w.app, f"{_IMPORT}/conversation", exported_at=_TIME, last=True, conversation=conversation, items=items)


def _import_block_record(w: Workload) -> Callable[[], object]:
    record = {"scope": SCOPE, "workflow_id": "imported", "conversation_id": w.name(), "block_id": "agent", **_TIMES}
    messages = [w.message() for _ in range(_IMPORTED)]
    return _post(w.app, f"{_IMPORT}/block-record", exported_at=_TIME, last=True, record=record, messages=messages)


def _import_part(w: Workload) -> Callable[[], object]:
    data = b64encode(w.prose.text(100 * w.size).encode()).decode()
    return _post(w.app, f"{_IMPORT}/part", scope=SCOPE, upload_id=w.name(), number=0, data=data)


# By the route's name. Reads come first, so that they see the stated sizes.
CASES: dict[str, Case] = {
    "get_health": lambda w: _get(w.app, "/health"),
    "get_databricks_config": lambda w: _get(w.app, "/.well-known/databricks-config"),
    "get_me": lambda w: _get(w.app, "/api/2.0/preview/scim/v2/Me"),
    "get_store": lambda w: _get(w.app, STORE),
    "list_stores": lambda w: _get(w.app, STORES, **_SCHEMA),
    "list_all_stores": lambda w: _get(w.app, f"{MEMHOLD}/stores"),
    "list_scopes": lambda w: _get(w.app, f"{STORE}/scopes"),
    "list_tokens": lambda w: _get(w.admin, TOKENS),
    "get_grants": lambda w: _get(w.app, PERMISSIONS),
    "get_entry": lambda w: _get(w.user, f"{ENTRIES}:get", path=w.some_path()),
    "list_entries": lambda w: _get(w.user, ENTRIES),
    "list_versions": lambda w: _get(w.user, f"{ENTRIES}:history", path=w.edited),
    "search_entries": lambda w: _post(w.user, f"{ENTRIES}:search", query=w.question()),
    "search_conversations": lambda w: _post(w.user, f"{NATIVE_STORE}/conversations:search", query=w.question()),
    "recall": _recall,
    "get_conversation": lambda w: _get(w.user, w.conversation),
    "list_conversations": lambda w: _get(w.user, CONVERSATIONS, limit=100),
    "get_item": lambda w: _get(w.user, w.item),
    "list_items": lambda w: _get(w.user, f"{w.conversation}/items"),
    "get_block_memories": lambda w: _get(w.user, BLOCK_MEMORY, conversationId="long"),
    "list_workflows": lambda w: _get(w.user, f"{BLOCK_MEMORY}/workflows"),
    "create_store": lambda w: _post(w.app, STORES, name=w.name(), **_SCHEMA),
    "update_store": lambda w: _patch(w.app, STORE, memory_store={"description": w.name()}),
    "create_token": lambda w: _post(w.app, TOKENS, memory_store=STORE_NAME, scope=SCOPE),
    "update_grants": lambda w: _patch(w.app, PERMISSIONS, changes=[{"principal": w.name(), "add": ["MANAGE"]}]),
    "create_entry": lambda w: _post(w.user, ENTRIES, **w.note()),
    "create_entries": lambda w: _post(
        w.user, f"{ENTRIES}:batchCreate", entries=[w.note() for _ in range(MAX_BATCH_ENTRIES)]
    ),
    "update_entry": lambda w: _patch(w.user, ENTRIES, path=w.some_path(), insert={"insert_text": w.prose.text()}),
    "rename_entry": lambda w: _post(w.user, f"{ENTRIES}:rename", path=w.new_entry(), new_path=w.note()["path"]),
    "restore_entry": lambda w: _post(w.user, f"{ENTRIES}:restore", path=w.edited, version=1),
    "create_conversation": lambda w: _post(w.user, CONVERSATIONS, items=[w.message()]),
    "update_conversation": lambda w: _post(w.user, w.conversation, metadata={"title": w.name()}),
    "create_items": lambda w: _post(w.user, f"{w.conversation}/items", items=[w.message()]),
    "add_block_memory": lambda w: _post(w.user, BLOCK_MEMORY, conversationId="long", **w.message()),
    "import_entries": _import_entries,
    "import_conversation": _import_conversation,
    "import_block_record": _import_block_record,
    "import_part": _import_part,
    "revoke_token": lambda w: _delete(w.admin, f"{TOKENS}/{w.new_token('other')['token_id']}"),
    "revoke_tokens": lambda w: _delete(w.admin, TOKENS, principal=w.new_token(w.name())["principal"]),
    "drop_versions": lambda w: _delete(w.user, f"{ENTRIES}:history", path=w.new_entry(versions=2)),
    "delete_entry": lambda w: _delete(w.user, ENTRIES, path=w.new_entry()),
    "list_trash": lambda w: _get(w.user, f"{ENTRIES}:trash"),
    "undelete_entry": _undelete_entry,
    "delete_item": lambda w: _delete(w.user, w.new_item()),
    "delete_conversation": lambda w: _delete(w.user, w.new_conversation()),
    "delete_block_memories": lambda w: _delete(w.user, BLOCK_MEMORY, conversationId=w.add_message(w.name())),
    "erase_scope": lambda w: _delete(w.app, f"{STORE}/scopes", scope=w.new_scope()),
    "delete_store": lambda w: _delete(w.app, w.new_store()),
}


def run() -> None:
    with both_sizes() as sizes:
        report.table(["Route", *COLUMNS], [sizes.row(f"`{name}`", case) for name, case in CASES.items()])
        if all(peaks := [workload.memhold.peak_megabytes() or 0.0 for workload in sizes]):
            report.paragraph(
                "The server's peak memory was {:.0f} MB at the usual size, and {:.0f} MB at tenfold.".format(*peaks)
            )
    if untimed := {endpoint.function.__name__ for endpoint in endpoints() if endpoint.documented} - CASES.keys():
        report.paragraph(f"**Not timed:** {', '.join(sorted(untimed))}")
