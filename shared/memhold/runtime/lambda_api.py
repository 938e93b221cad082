"""One family of routes as a Lambda function behind an HTTP API."""

import time
from typing import Any

from mangum import Mangum
from mangum.types import Receive, Scope, Send

from memhold.api.families import endpoints
from memhold.api.http.app import create_app
from memhold.logs import logger
from memhold.runtime.backends import open_dynamodb
from memhold.runtime.lambda_runtime import Event, Handler, as_lambda, count
from memhold.runtime.wiring import Services
from memhold.settings import Settings


def api_handler(family: str) -> Handler:
    backend = open_dynamodb(Settings.from_environment())
    app = create_app(Services(backend), endpoints(family))
    # Lambda sends a process one request at a time.
    route: str | None = None

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal route
        # The HTTP API has decoded the path, and Mangum has decoded it again, which would turn `a%2562` into `ab`.
        scope["path"] = scope["aws.event"]["requestContext"]["http"]["path"]
        try:
            await app(scope, receive, send)
        finally:
            route = scope.get("memhold.route")

    mangum = Mangum(serve, lifespan="off")

    def handle(event: Event, context: Any) -> dict[str, Any]:
        started = time.perf_counter()
        reply = mangum(event, context)
        outcome = {"route": route, "status": reply["statusCode"], "ms": round((time.perf_counter() - started) * 1000)}
        logger.info("request", extra=outcome | {"request_id": event["requestContext"]["requestId"]})
        count("BusyReplies", int(reply["statusCode"] == 429))
        return reply

    return as_lambda(handle, backend)
