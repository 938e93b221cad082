"""The server's side of an import: merging entries, conversations and block records into a store."""
