"""Scopes: the registry of a store's users, and what every kind of their data shares."""
