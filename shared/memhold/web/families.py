"""Which routes each Lambda function serves. A function imports only its own."""

from importlib import import_module

from memhold.web.router import Endpoint

FAMILIES: dict[str, tuple[str, ...]] = {
    "stores": ("stores.routes", "scopes.routes", "access.routes", "web.discovery", "console.routes", "transfer.routes"),
    "entries": ("entries.routes", "search.routes"),
    "conversations": ("conversations.routes",),
    "items": ("items.routes",),
    "block_memory": ("blocks.routes",),
    "mcp": ("mcp.routes",),
}


def endpoints(*families: str) -> list[Endpoint]:
    """Return the routes of the named families, or of all."""
    modules = [module for family in families or FAMILIES for module in FAMILIES[family]]
    return [endpoint for module in modules for endpoint in import_module(f"memhold.{module}").router]
