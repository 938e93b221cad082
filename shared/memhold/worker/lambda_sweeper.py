"""The worker as a Lambda function that runs the jobs that are due, once a minute."""

from typing import Any

from memhold.backend import open_dynamodb
from memhold.lambda_runtime import Event, Handler, as_lambda
from memhold.logs import logger
from memhold.settings import Settings
from memhold.worker.worker import Worker

# Until just before the next sweep starts. The rest of the function's timeout is for a last step that runs long.
SWEEP_SECONDS = 55


def sweeper_handler() -> Handler:
    backend = open_dynamodb(Settings.from_environment())
    worker = Worker(backend)

    def handle(event: Event, context: Any) -> dict[str, Any]:
        failed_before = worker.jobs.failed
        outcome: dict[str, Any] = {"started": worker.sweep(SWEEP_SECONDS), "failed": worker.jobs.failed - failed_before}
        if outcome["started"]:
            logger.info("sweep", extra=outcome)
        return outcome

    return as_lambda(handle, backend)
