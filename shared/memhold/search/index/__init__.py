"""The stored index: its segments, and keeping them up to date."""
