"""The append-only log that holds a conversation's items, or a block record's messages."""
