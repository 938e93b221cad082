"""The embedders. Each is imported only when it is chosen."""
