"""OpenAI's conversations and their items."""
