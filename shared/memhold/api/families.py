"""Which routes each Lambda function serves. A function imports only its own."""

from importlib import import_module

from memhold.api.http.router import Endpoint

FAMILIES: dict[str, tuple[str, ...]] = {
    "stores": (
        "databricks.stores",
        "databricks.grants",
        "native.tokens",
        "native.health",
        "native.imports",
        "console.routes",
    ),
    "entries": ("databricks.entries", "native.recall"),
    "conversations": ("openai.conversations",),
    "items": ("openai.items",),
    "block_memory": ("sim.routes",),
    "mcp": ("mcp.routes",),
}


def endpoints(*families: str) -> list[Endpoint]:
    """Return the routes of the named families, or of all."""
    modules = [module for family in families or FAMILIES for module in FAMILIES[family]]
    return [endpoint for module in modules for endpoint in import_module(f"memhold.api.{module}").router.endpoints]
