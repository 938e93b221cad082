"""Scoring documents against a query."""
