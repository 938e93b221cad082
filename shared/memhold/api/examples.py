"""The bodies that "Try it out" starts from, by route. Sent in this order, they all succeed.

Without one, Swagger UI makes up a value for every field: a store whose conversations last one second, or an entry that
has already expired.
"""

from typing import Any

_STORE = "main.default.agent_memory"
_USER = "user-42"
_ENTRY = {"scope": _USER, "path": "/memories/preferences.md"}
_MESSAGE = {"role": "user", "content": "Hello"}

BODIES: dict[str, dict[str, Any]] = {
    "create_store": {"catalog_name": "main", "schema_name": "default", "name": "agent_memory"},
    "update_store": {"memory_store": {"description": "What the support agent remembers"}},
    "create_token": {"memory_store": _STORE, "scope": _USER, "lifetime_seconds": 3600},
    "update_grants": {"changes": [{"principal": "support-app", "add": ["READ_MEMORY_STORE"]}]},
    "create_entry": _ENTRY | {"contents": "Likes green tea.", "description": "Food and drink"},
    "create_entries": {"scope": _USER, "entries": [{"path": "/memories/travel.md", "contents": "Prefers trains."}]},
    "search_entries": {"scope": _USER, "query": "Which tea does she like?"},
    "update_entry": _ENTRY | {"str_replace": {"old_str": "green", "new_str": "black"}},
    "restore_entry": _ENTRY | {"version": 1},
    "rename_entry": _ENTRY | {"new_path": "/memories/food.md"},
    "create_conversation": {"memory_store": {"name": _STORE}, "scope": {"kind": "user", "value": _USER}},
    "update_conversation": {"metadata": {"topic": "billing"}},
    "create_items": {"items": [_MESSAGE]},
    "add_block_memory": {"conversationId": "chat-1"} | _MESSAGE,
}
