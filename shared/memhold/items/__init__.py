"""The items of a conversation. Their models and stored form are in `conversations`."""
