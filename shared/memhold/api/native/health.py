"""The health check, which needs no token."""

from memhold.api.http.router import Router
from memhold.api.native.models import Health
from memhold.errors import TemporarilyUnavailable
from memhold.storage.health import HealthCheck

router = Router("discovery")


@router.get("/health")
def get_health(health: HealthCheck) -> Health:
    """Say whether all is well. A server that cannot read or write answers 503."""
    can_serve, problems = health.verdict()
    if not can_serve:
        raise TemporarilyUnavailable("; ".join(problems))
    return Health(status="degraded", problems=problems) if problems else Health(status="ok")
