"""Databricks' managed-memory API: stores, entries, search and grants."""
