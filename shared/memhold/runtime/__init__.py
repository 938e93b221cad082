"""Wiring the parts together, and running them: on Lambda, and as `memhold serve`."""
