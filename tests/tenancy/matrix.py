"""What each route needs. `test_matrix.py` fails if a route has no row here."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tests.support.api import STORE_NAME

READ, WRITE, MANAGE = "READ_MEMORY_STORE", "WRITE_MEMORY_STORE", "MANAGE"
CREATE, USE_SCHEMA = "CREATE_MEMORY_STORE", "USE_SCHEMA"


class Reach(Enum):
    PUBLIC = auto()
    ANY_TOKEN = auto()
    UNBOUND_TOKEN = auto()
    STORE = auto()
    SCOPE = auto()
    # Named by its id alone, so a token that is bound elsewhere is not told that it exists.
    CONVERSATION = auto()


@dataclass
class Row:
    reach: Reach
    needs: set = field(default_factory=set)
    fields: dict = field(default_factory=dict)
    # Whether the store and scope go in the binding headers.
    by_headers: bool = False


TIME = "2026-01-01T00:00:00Z"
ENTRY = {"scope": "ann", "path": "/memories/a"}
MESSAGE = {"role": "user", "content": "more"}
BLOCK = {"scope": "ann", "workflow_id": "w", "conversation_id": "c", "block_id": "b"}
BLOCK |= {"create_time": TIME, "update_time": TIME}
CHAT = {"scope": "ann", "id": "conv_imported", "metadata": {}, "create_time": TIME}


def tool(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


# By the route's function. A route whose needs depend on the request has several rows.
MATRIX = {
    "get_health": [Row(Reach.PUBLIC)],
    "get_databricks_config": [Row(Reach.PUBLIC)],
    "get_console": [Row(Reach.PUBLIC)],
    "get_console_file": [Row(Reach.PUBLIC)],
    "get_me": [Row(Reach.ANY_TOKEN)],
    "list_all_stores": [Row(Reach.ANY_TOKEN)],
    "create_token": [Row(Reach.UNBOUND_TOKEN)],
    "list_tokens": [Row(Reach.UNBOUND_TOKEN)],
    "revoke_token": [Row(Reach.UNBOUND_TOKEN)],
    "revoke_tokens": [Row(Reach.UNBOUND_TOKEN, fields={"principal": "app"})],
    "create_store": [Row(Reach.STORE, {CREATE}, {"catalog_name": "main", "schema_name": "default", "name": "new"})],
    "list_stores": [Row(Reach.STORE, {USE_SCHEMA}, {"catalog_name": "main", "schema_name": "default"})],
    "get_store": [Row(Reach.STORE, {READ})],
    "update_store": [Row(Reach.STORE, {MANAGE}, {"memory_store": {"description": "d"}})],
    "delete_store": [Row(Reach.STORE, {MANAGE})],
    "get_grants": [Row(Reach.STORE, {MANAGE})],
    "update_grants": [Row(Reach.STORE, {MANAGE}, {"changes": [{"principal": "friend", "add": [READ]}]})],
    "list_scopes": [Row(Reach.STORE, {READ})],
    # A token bound to the scope needs only WRITE: the test knows that exception.
    "erase_scope": [Row(Reach.SCOPE, {MANAGE}, {"scope": "ann"})],
    "create_entry": [Row(Reach.SCOPE, {WRITE}, {"scope": "ann", "path": "/memories/b"})],
    "create_entries": [Row(Reach.SCOPE, {WRITE}, {"scope": "ann", "entries": [{"path": "/memories/b"}]})],
    "get_entry": [Row(Reach.SCOPE, {READ}, ENTRY)],
    "list_entries": [Row(Reach.SCOPE, {READ}, {"scope": "ann", "view": "full"})],
    "search_entries": [Row(Reach.SCOPE, {READ}, {"scope": "ann", "query": "quokka"})],
    "update_entry": [
        Row(Reach.SCOPE, {WRITE}, ENTRY | {"insert": {"insert_text": "more"}}),
        Row(Reach.SCOPE, {READ, WRITE}, ENTRY | {"str_replace": {"old_str": "q", "new_str": "Q"}}),
    ],
    "delete_entry": [Row(Reach.SCOPE, {WRITE}, ENTRY)],
    "list_trash": [Row(Reach.SCOPE, {READ}, {"scope": "ann", "view": "full"})],
    "undelete_entry": [Row(Reach.SCOPE, {WRITE}, {"scope": "ann", "path": "/memories/deleted"})],
    "rename_entry": [Row(Reach.SCOPE, {WRITE}, ENTRY | {"new_path": "/memories/b"})],
    "list_versions": [Row(Reach.SCOPE, {READ}, ENTRY)],
    "drop_versions": [Row(Reach.SCOPE, {WRITE}, ENTRY)],
    "restore_entry": [Row(Reach.SCOPE, {WRITE}, ENTRY | {"version": 1})],
    "create_conversation": [
        Row(Reach.SCOPE, {WRITE}, {"memory_store": {"name": STORE_NAME}, "scope": {"kind": "user", "value": "ann"}}),
        Row(Reach.SCOPE, {WRITE}, {"external_id": "known"}, by_headers=True),
    ],
    "list_conversations": [Row(Reach.SCOPE, {READ}, {"memory_store": STORE_NAME, "scope": "ann"})],
    "get_conversation": [Row(Reach.CONVERSATION, {READ})],
    "update_conversation": [Row(Reach.CONVERSATION, {WRITE}, {"metadata": {"k": "v"}})],
    "delete_conversation": [Row(Reach.CONVERSATION, {WRITE})],
    "create_items": [Row(Reach.CONVERSATION, {WRITE}, {"items": [MESSAGE]})],
    "list_items": [Row(Reach.CONVERSATION, {READ})],
    "get_item": [Row(Reach.CONVERSATION, {READ})],
    "delete_item": [Row(Reach.CONVERSATION, {WRITE})],
    "search_conversations": [Row(Reach.SCOPE, {READ}, {"scope": "ann", "query": "quokka"})],
    "recall": [
        Row(Reach.SCOPE, {READ}, {"scope": "ann", "query": "a quokka"}),
        Row(Reach.SCOPE, {READ}, {"query": "a quokka"}, by_headers=True),
    ],
    "add_block_memory": [Row(Reach.SCOPE, {WRITE}, {"conversationId": "c", **MESSAGE}, by_headers=True)],
    "get_block_memories": [Row(Reach.SCOPE, {READ}, by_headers=True)],
    "delete_block_memories": [Row(Reach.SCOPE, {WRITE}, {"conversationId": "c"}, by_headers=True)],
    "list_workflows": [Row(Reach.SCOPE, {READ}, by_headers=True)],
    "import_entries": [
        Row(Reach.SCOPE, {MANAGE, WRITE}, {"entries": [ENTRY | {"contents": "", "update_time": TIME}]}),
        Row(Reach.STORE, {MANAGE, WRITE}, {"entries": []}),
    ],
    "import_conversation": [Row(Reach.SCOPE, {MANAGE, WRITE}, {"exported_at": TIME, "conversation": CHAT})],
    "import_block_record": [
        Row(
            Reach.SCOPE,
            {MANAGE, WRITE},
            {"exported_at": TIME, "record": BLOCK, "messages": [MESSAGE]},
        )
    ],
    "import_part": [Row(Reach.SCOPE, {MANAGE, WRITE}, {"scope": "ann", "upload_id": "u", "number": 0, "data": "e30="})],
    "serve_mcp": [
        Row(Reach.SCOPE, {READ}, tool("search_memory", query="quokka"), by_headers=True),
        Row(Reach.SCOPE, {READ}, tool("recall", query="Which quokka?"), by_headers=True),
        Row(Reach.SCOPE, {READ}, tool("search_conversations", query="quokka"), by_headers=True),
        Row(Reach.SCOPE, {READ}, tool("list_memories"), by_headers=True),
        Row(Reach.SCOPE, {READ}, tool("get_memory", path="/memories/a"), by_headers=True),
        Row(Reach.SCOPE, {WRITE}, tool("save_memory", path="/memories/b", contents="x"), by_headers=True),
        Row(Reach.SCOPE, {WRITE}, tool("update_memory", path="/memories/a", description="d"), by_headers=True),
        Row(Reach.SCOPE, {WRITE}, tool("delete_memory", path="/memories/a"), by_headers=True),
    ],
}
