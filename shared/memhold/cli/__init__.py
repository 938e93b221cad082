"""The `memhold` command."""
