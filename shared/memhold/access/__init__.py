"""Tokens, grants, and the gate that every call passes."""
