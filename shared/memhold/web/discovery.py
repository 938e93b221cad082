"""The routes that need no token."""

from typing import Literal

from memhold.errors import TemporarilyUnavailable
from memhold.fields import Empty, Model
from memhold.health import HealthCheck
from memhold.web.router import Router

router = Router("discovery")


class Health(Model):
    status: Literal["ok", "degraded"]
    problems: list[str] | None = None


@router.get("/health")
def get_health(health: HealthCheck) -> Health:
    """Say whether all is well. A server that cannot read or write answers 503."""
    can_serve, problems = health.verdict()
    if not can_serve:
        raise TemporarilyUnavailable("; ".join(problems))
    return Health(status="degraded", problems=problems) if problems else Health(status="ok")


@router.get("/.well-known/databricks-config")
def get_databricks_config() -> Empty:
    """Answer databricks-sdk's probe at start-up. It is empty, since there is no OAuth to discover."""
    return Empty()
