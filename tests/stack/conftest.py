import gc
import io
import json
import logging
import runpy
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from types import SimpleNamespace

import botocore.handlers
import pytest

from memhold.logs import logger
from memhold.runtime.backends import open_dynamodb
from memhold.settings import Settings
from tests.support.deployment import Deployment
from tests.support.processes import ADMIN_TOKEN, ROOT, dynamodb_environment


@pytest.fixture
def tables(ministack, monkeypatch):
    """The environment that names a new pair of tables. It is also this process's."""
    environment = dynamodb_environment(ministack) | {"MEMHOLD_ADMIN_TOKEN": ADMIN_TOKEN}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    open_dynamodb(Settings.from_environment(), create_tables=True)
    return environment


class InProcess:
    """Runs functions/*/app.py here, and keeps their logs and their calls to DynamoDB."""

    def __init__(self):
        self.log = io.StringIO()
        self.calls = []
        self.seconds = 29
        # Mangum needs an event loop to itself, and other tests use the main thread's.
        self.thread = ThreadPoolExecutor(1)
        self._handlers = {}
        self._running = None

    def invoke(self, name, event):
        return self.thread.submit(self._invoke, name, event).result()

    def _invoke(self, name, event):
        self._running = name
        context = SimpleNamespace(function_name=name, aws_request_id=str(uuid.uuid4()))
        context.get_remaining_time_in_millis = lambda: self.seconds * 1000
        try:
            with redirect_stdout(self.log):
                if name not in self._handlers:
                    self._handlers[name] = runpy.run_path(str(ROOT / "functions" / name / "app.py"))["handler"]
                return self._handlers[name](event, context)
        finally:
            self._running = None

    def note_call(self, params, model, **_):
        if self._running:
            self.calls.append((self._running, model.name, params))

    def log_lines(self):
        return [json.loads(line) for line in self.log.getvalue().splitlines()]


@pytest.fixture
def functions(tables, monkeypatch):
    functions = InProcess()
    hooks = [*botocore.handlers.BUILTIN_HANDLERS, ("before-parameter-build.dynamodb", functions.note_call)]
    monkeypatch.setattr(botocore.handlers, "BUILTIN_HANDLERS", hooks)
    # A function takes over its process's logging and collector, which the other tests need back.
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logger, "__dict__", vars(logger) | {"handlers": [], "filters": [], "_cache": {}})
    yield functions
    functions.thread.shutdown()
    logging.captureWarnings(False)
    gc.unfreeze()


@pytest.fixture
def stack(functions, tables):
    """A `Deployment` of the functions in this process, with the store `STORE_NAME` made."""
    deployment = Deployment(functions.invoke, tables, ADMIN_TOKEN)
    deployment.api.create_store()
    return deployment
