"""Memhold's own routes: tokens, import and health."""
