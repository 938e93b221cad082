"""One adapter for each protocol, over the plumbing in `http`."""
