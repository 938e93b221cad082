"""Sim's block memory API."""
