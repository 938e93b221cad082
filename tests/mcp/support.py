"""The tools, in the order in which they are listed."""

READING_TOOLS = ["recall", "search_memory", "search_conversations", "list_memories", "get_memory"]
TOOLS = [*READING_TOOLS, "save_memory", "update_memory", "delete_memory"]
