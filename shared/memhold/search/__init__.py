"""Ranked search: the analyser, the token index and its upkeep, and the ranker. docs/search.md explains them."""
