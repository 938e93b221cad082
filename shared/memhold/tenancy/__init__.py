"""Whose data it is: stores, scopes, tokens and grants, and the gate that checks them."""
