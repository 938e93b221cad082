"""A request for each route, and for each of a route's ways through storage, to be sent to the world."""

from dataclasses import dataclass, field

from memhold.wire.urls import IMPORT
from tests.reliability.contents import BLOCKS, BRIEF, CONVERSATIONS, LARGE, SPOKEN, entries_of, message, native
from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, TOKENS, UC
from tests.support.seeding import bound

_CHAT = CONVERSATIONS + "/{chat}"
_GRANTS = f"{UC}/permissions/memory_store/{STORE_NAME}"
_SMALL, _BIG, _NEW = "/memories/small", "/memories/large", "/memories/new"
_DELETED = "/memories/deleted"
_ANN, _BRIEF_ANN = (STORE_NAME, "ann"), (BRIEF, "ann")


@dataclass
class Request:
    method: str
    url: str
    fields: dict = field(default_factory=dict)
    binding: tuple[str, str] | None = _ANN
    # Sent with an Idempotency-Key.
    keyed: bool = False
    # Atomic for each record, not as a whole, and safe to repeat.
    bulk: bool = False
    token: str | None = "app"
    # Sent with the id of the world's conversation.
    in_chat: bool = False

    def send(self, admin, names):
        """The token is a stored one unless it is None, so that the gate makes all of its reads."""
        api = admin.using(names.tokens[self.token]["token"]) if self.token else admin
        if self.binding:
            api = bound(api, self.binding[1], self.binding[0])
        if self.keyed:
            api = api.with_headers({"Idempotency-Key": "once"})
        url = self.url.format(chat=names.conversations["chat"], spare=names.tokens["spare"]["token_id"])
        chat = {"conversation_id": names.conversations["chat"]} if self.in_chat else {}
        return getattr(api, self.method.lower())(url, **self.fields, **chat)


def _unbound(method, url, **fields):
    return Request(method, url, fields, binding=None)


def _edit(path, text):
    return {"path": path, "insert": {"insert_text": text}}


def _add(conversation, content, **fields):
    return {"conversationId": conversation, "blockId": "agent", "role": "user", "content": content, **fields}


_BATCH = [{"path": _NEW, "contents": "white tea"}, {"path": "/memories/other", "contents": "red tea" + LARGE}]
_NEW_GRANTS = [{"principal": "eve", "remove": ["READ_MEMORY_STORE"]}, {"principal": "joe", "add": ["MANAGE"]}]
_IMPORT = IMPORT.replace("{full_name}", STORE_NAME)
_THEN = "2099-12-31T00:00:00Z"
_OLD_ENTRIES = [{"scope": scope, "path": _NEW, "contents": "old tea", "update_time": _THEN} for scope in ("ann", "new")]
_OLD = {"scope": "ann", "create_time": _THEN, "update_time": _THEN}
_OLD_CHAT = {
    "conversation": {**_OLD, "id": "conv_old", "external_id": "old", "metadata": {}},
    "items": [message("a"), message("b", LARGE)],
}
_OLD_RECORD = {
    "record": {**_OLD, "workflow_id": "default", "conversation_id": "8", "block_id": "agent"},
    "messages": [{"role": "user", "content": "old"}],
}
_HEARD = {"query": SPOKEN, "top_k": 50}
_WHOLE = {"exported_at": _THEN, "last": True}

WRITES = {
    "create_store": _unbound("POST", STORES, catalog_name="main", schema_name="default", name="new"),
    "shorten_retention": _unbound(
        "PATCH", STORE, memory_store={"history_days": 0, "trash_days": 0, "conversation_ttl_seconds": 60}
    ),
    "lengthen_retention": _unbound("PATCH", f"{STORES}/{BRIEF}", memory_store={"conversation_ttl_seconds": 10**6}),
    "stop_indexing_messages": _unbound("PATCH", STORE, memory_store={"search_conversations": False}),
    "stop_sharing": _unbound("PATCH", STORE, memory_store={"shared_scopes": []}),
    "delete_store": _unbound("DELETE", STORE),
    "erase_scope": _unbound("DELETE", f"{STORE}/scopes", scope="ann"),
    "change_grants": _unbound("PATCH", _GRANTS, changes=_NEW_GRANTS),
    "mint_token": _unbound("POST", TOKENS, comment="new", memory_store=STORE_NAME),
    "mint_first_token": Request("POST", TOKENS, {"principal": "joe", "comment": "first"}, None, token=None),
    "revoke_token": _unbound("DELETE", TOKENS + "/{spare}"),
    "revoke_principal": Request("DELETE", TOKENS, {"principal": "eve"}, None, token=None),
    "create_entry": Request("POST", ENTRIES, {"path": _NEW, "contents": "black tea"}),
    "create_in_new_scope": Request("POST", ENTRIES, {"path": _NEW, "contents": "tea" + LARGE}, (STORE_NAME, "new")),
    "overwrite_entry": Request("POST", ENTRIES, {"path": _BIG, "contents": "coffee", "overwrite": True}),
    "create_batch": Request("POST", f"{ENTRIES}:batchCreate", {"entries": _BATCH}),
    "edit_entry": Request("PATCH", ENTRIES, _edit(_SMALL, "more tea")),
    "edit_large_entry": Request("PATCH", ENTRIES, _edit(_BIG, "more tea"), keyed=True),
    "edit_without_history": Request("PATCH", entries_of(BRIEF), _edit(_BIG, "more tea"), _BRIEF_ANN),
    "clear_expiry": Request("PATCH", ENTRIES, {"path": "/memories/fleeting", "expire_time": None}),
    "rename_entry": Request("POST", f"{ENTRIES}:rename", {"path": _BIG, "new_path": _NEW}),
    "restore_entry": Request("POST", f"{ENTRIES}:restore", {"path": _BIG, "version": 1}),
    "drop_history": Request("DELETE", f"{ENTRIES}:history", {"path": _BIG}),
    "delete_entry": Request("DELETE", ENTRIES, {"path": _BIG}),
    "purge_entry": Request("DELETE", ENTRIES, {"path": _BIG, "purge": True}, keyed=True),
    "empty_trash": Request("DELETE", ENTRIES, {"path": _DELETED, "purge": True}),
    "undelete_entry": Request("POST", f"{ENTRIES}:undelete", {"path": _DELETED}, keyed=True),
    "create_at_deleted_path": Request("POST", ENTRIES, {"path": _DELETED, "contents": "new tea"}, keyed=True),
    "rename_to_deleted_path": Request("POST", f"{ENTRIES}:rename", {"path": _BIG, "new_path": _DELETED}, keyed=True),
    "create_conversation": Request("POST", CONVERSATIONS, {"external_id": "new", "items": [message("a", LARGE)]}),
    "update_conversation": Request("POST", _CHAT, {"metadata": {"topic": "tea"}}),
    "delete_conversation": Request("DELETE", _CHAT),
    "append_items": Request("POST", _CHAT + "/items", {"items": [message("a"), message("b")]}),
    "append_large_item": Request("POST", _CHAT + "/items", {"items": [message("c", LARGE)]}, keyed=True),
    "append_many_items": Request("POST", _CHAT + "/items", {"items": [message(f"m{n}") for n in range(60)]}),
    "delete_item": Request("DELETE", _CHAT + "/items/large"),
    "add_message": Request("POST", BLOCKS, _add("7", "extra" + LARGE), keyed=True),
    "add_record": Request("POST", BLOCKS, _add("17", "new", blockName="Renamed")),
    "add_expiring_record": Request("POST", BLOCKS, _add("17", "new"), _BRIEF_ANN),
    "delete_record": Request("DELETE", BLOCKS, {"conversationId": "7"}),
    "delete_many_records": Request("DELETE", BLOCKS, {"blockId": "many"}, (STORE_NAME, "bob"), bulk=True),
    "import_entries": Request("POST", f"{_IMPORT}/entries", {"entries": _OLD_ENTRIES}, None, bulk=True),
    "import_conversation": Request("POST", f"{_IMPORT}/conversation", _OLD_CHAT | _WHOLE, None, bulk=True),
    "import_record": Request("POST", f"{_IMPORT}/block-record", _OLD_RECORD | _WHOLE, None, bulk=True),
}

READS = {
    "get_store": _unbound("GET", STORE),
    "list_stores": _unbound("GET", STORES, catalog_name="main", schema_name="default"),
    "list_all_stores": _unbound("GET", "/api/memhold/v1/stores"),
    "list_scopes": _unbound("GET", f"{STORE}/scopes"),
    "get_grants": _unbound("GET", _GRANTS),
    "list_tokens": _unbound("GET", TOKENS),
    "get_me": _unbound("GET", "/api/2.0/preview/scim/v2/Me"),
    "get_entry": Request("GET", f"{ENTRIES}:get", {"path": _BIG}),
    "get_without_history": Request("GET", entries_of(BRIEF) + ":get", {"path": _BIG}, _BRIEF_ANN),
    "list_entries": Request("GET", ENTRIES, {"view": "full"}),
    "list_trash": Request("GET", f"{ENTRIES}:trash", {"view": "full"}),
    "list_versions": Request("GET", f"{ENTRIES}:history", {"path": _BIG}),
    "search": Request("POST", f"{ENTRIES}:search", {"query": "tea"}),
    "search_messages": Request("POST", native("conversations:search"), _HEARD),
    "search_one_conversation": Request("POST", native("conversations:search"), _HEARD, in_chat=True),
    "recall": Request("POST", native("recall"), {"query": f"tea {SPOKEN}", "max_tokens": 10_000}),
    "recall_history": Request("POST", native("recall"), {"max_tokens": 0, "history_tokens": 10**5}, in_chat=True),
    "get_conversation": Request("GET", _CHAT),
    "list_conversations": Request("GET", CONVERSATIONS, {"order": "asc"}),
    "list_items": Request("GET", _CHAT + "/items"),
    "list_items_after": Request("GET", _CHAT + "/items", {"order": "asc", "after": "first"}),
    "get_item": Request("GET", _CHAT + "/items/large"),
    "get_records": Request("GET", BLOCKS),
    "get_named_records": Request("GET", BLOCKS, {"blockName": "Agent"}),
    "list_workflows": Request("GET", f"{BLOCKS}/workflows"),
}

REQUESTS = WRITES | READS
