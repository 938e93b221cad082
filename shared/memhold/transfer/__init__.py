"""Export and import: the file, the folder of notes, and the routes that merge them into a store."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """Load the two modules that the routes' annotations name, when a route is first called."""
    if name not in ("models", "service"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
