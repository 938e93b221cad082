"""The limits of a search."""

MAX_QUERY_CHARACTERS = 4096
DEFAULT_TOP_K, MAX_TOP_K = 10, 50
