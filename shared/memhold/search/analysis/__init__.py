"""Turning texts and queries into terms."""
