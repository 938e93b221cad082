"""The worker as two Lambda functions: the indexer on the main table's stream, and the sweeper once a minute."""

from typing import Any

from memhold.logs import logger
from memhold.runtime.backends import open_dynamodb
from memhold.runtime.lambda_runtime import Event, Handler, as_lambda
from memhold.runtime.wiring import Services
from memhold.runtime.worker import Worker
from memhold.settings import Settings
from memhold.storage.table.dynamodb_stream import to_change

# Until just before the next sweep starts. The rest of the function's timeout is for a last step that runs long.
SWEEP_SECONDS = 55


def indexer_handler() -> Handler:
    backend = open_dynamodb(Settings.from_environment())
    worker = Worker(Services(backend))

    def handle(event: Event, context: Any) -> dict[str, Any]:
        # The records after one that fails are still handled. Lambda sends them again with it, which is harmless.
        failed = worker.handle(records := event["Records"], to_change)
        logger.info("stream batch", extra={"records": len(records), "failed": len(failed)})
        return {"batchItemFailures": [{"itemIdentifier": record["dynamodb"]["SequenceNumber"]} for record in failed]}

    return as_lambda(handle, backend)


def sweeper_handler() -> Handler:
    backend = open_dynamodb(Settings.from_environment())
    worker = Worker(Services(backend))

    def handle(event: Event, context: Any) -> dict[str, Any]:
        failed_before = worker.jobs.failed
        outcome: dict[str, Any] = {"started": worker.sweep(SWEEP_SECONDS), "failed": worker.jobs.failed - failed_before}
        if outcome["started"]:
            logger.info("sweep", extra=outcome)
        return outcome

    return as_lambda(handle, backend)
