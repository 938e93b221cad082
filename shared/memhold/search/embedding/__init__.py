"""Vectors for search by meaning. Each embedder is imported only when it is chosen."""
