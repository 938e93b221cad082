"""The routes that need no token. Neither reads a table."""

from memhold.fields import Empty, Model
from memhold.web.router import Router

router = Router("discovery")


class Health(Model):
    status: str


@router.get("/health")
def get_health() -> Health:
    """Say that the server answers."""
    return Health(status="ok")


@router.get("/.well-known/databricks-config")
def get_databricks_config() -> Empty:
    """Answer databricks-sdk's probe at start-up. It is empty, since there is no OAuth to discover."""
    return Empty()
