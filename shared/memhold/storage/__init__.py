"""The table, and what every kind of memory builds on it: commits, large bodies, item logs and jobs."""
