"""Finding things across the kinds of memory: searches of entries and of messages, and `recall`."""
