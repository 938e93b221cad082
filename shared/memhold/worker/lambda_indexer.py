"""The worker as a Lambda function on the main table's stream."""

from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.dynamo_db_stream_event import DynamoDBRecord

from memhold.backend import open_dynamodb
from memhold.lambda_runtime import Event, Handler, InvocationFailed, as_lambda
from memhold.logs import log_failure, logger
from memhold.scopes.space import Space
from memhold.settings import Settings
from memhold.table.dynamodb_stream import to_change
from memhold.troubles import Trouble
from memhold.worker.worker import Worker


def indexer_handler() -> Handler:
    backend = open_dynamodb(Settings.from_environment())
    worker = Worker(backend)
    processor = BatchProcessor(EventType.DynamoDBStreams, raise_on_entire_batch_failure=False)

    def handle(event: Event, context: Any) -> dict[str, Any]:
        visited: set[Space] = set()

        def handle_record(record: DynamoDBRecord) -> None:
            try:
                if change := to_change(record.raw_event):
                    worker.handle_one(change, visited)
            except Exception as error:
                log_failure("a stream record", error)
                backend.troubles.set(Trouble.FailedRecords, True)
                raise InvocationFailed from None

        # The records after one that fails are still handled. Lambda sends them again with it, which is harmless.
        reply = process_partial_response(event, handle_record, processor)
        logger.info("stream batch", extra={"records": len(event["Records"]), "failed": len(reply["batchItemFailures"])})
        return dict(reply)

    return as_lambda(handle, backend)
