"""Memory entries and their history."""
