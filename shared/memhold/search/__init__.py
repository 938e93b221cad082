"""Ranked search over the documents of a source. It knows no kind of memory. docs/search-internals.md explains it."""
