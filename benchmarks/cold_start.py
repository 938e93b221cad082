"""Start-up CPU to the first reply: each function as built, beside a plain `sam build` of the usual stack.

    python -m benchmarks.cold_start

Needs sam and python3.13. docs/deploy.md gives the method.
"""

import json
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from memhold.runtime.backends import open_dynamodb
from memhold.settings import Settings
from tests.support.built import Build, Function, sam_build, why_not_buildable
from tests.support.deployment import sample
from tests.support.processes import ADMIN_TOKEN, OFFLINE_ENVIRONMENT, ROOT, dynamodb_environment, run_ministack

USUAL = "usual stack"
ROUNDS = 7
# Each is a sample event, and before its dash a function. They come in an order in which they can all succeed.
EVENTS = ("stores", "entries", "conversations", "items", "block_memory", "entries-search", "mcp")

_USUAL_TEMPLATE = """
Transform: AWS::Serverless-2016-10-31
Parameters:
  Architecture: {Type: String}
Resources:
  Usual:
    Type: AWS::Serverless::Function
    Properties: {CodeUri: code, Handler: app.handler, Runtime: python3.13, Architectures: [!Ref Architecture]}
"""
_USUAL_APP = """
import os

import boto3
import numpy
from aws_lambda_powertools import Logger, Tracer
from fastapi import FastAPI
from mangum import Mangum

logger, tracer, app = Logger(), Tracer(), FastAPI()
table = boto3.resource("dynamodb").Table(os.environ["MEMHOLD_TABLE"])


@app.post("/{path:path}")
def answer(path: str) -> dict:
    logger.info("request")
    return {"found": "Item" in table.get_item(Key={"pk": "a", "sk": "a"})}


handler = Mangum(app, lifespan="off")
"""


def run(rounds: int = ROUNDS) -> dict[str, float]:
    """Return the median milliseconds for `USUAL` and each of `EVENTS`."""
    if reason := why_not_buildable():
        raise SystemExit(reason)
    with tempfile.TemporaryDirectory() as folder, run_ministack() as endpoint:
        build, usual = Build(Path(folder)), _build_usual(Path(folder) / "usual")
        tables = dynamodb_environment(endpoint)
        os.environ.update(OFFLINE_ENVIRONMENT | tables)
        open_dynamodb(Settings.from_environment(), create_tables=True)
        # The Tracer is imported and made, but neither patches a library nor sends anything.
        start_usual = partial(build.start_code, usual, [], tables | {"POWERTOOLS_TRACE_DISABLED": "true"})

        times: dict[str, list[float]] = {name: [] for name in (USUAL, *EVENTS)}
        # In turns, so that a busy spell on the machine falls on all of them.
        for number in range(rounds):
            placeholders = {"token": ADMIN_TOKEN}
            times[USUAL].append(_first_reply(start_usual, sample("stores"))[0])
            for name in EVENTS:
                event = json.loads(json.dumps(sample(name, **placeholders)).replace("agent_memory", f"round{number}"))
                start = partial(build.start, name.partition("-")[0], tables | {"MEMHOLD_ADMIN_TOKEN": ADMIN_TOKEN})
                milliseconds, reply = _first_reply(start, event)
                times[name].append(milliseconds)
                if name == "conversations":
                    placeholders["conversation"] = reply["id"]
    return {name: median(values) for name, values in times.items()}


def _build_usual(project: Path) -> Path:
    """The same versions as Memhold's, with the Tracer's SDK, and no bytecode."""
    pins = re.findall(
        r"^(?:aws-lambda-powertools|boto3|fastapi|mangum|numpy|pydantic)==.*",
        (ROOT / "requirements/lambda.txt").read_text(),
        re.MULTILINE,
    )
    (project / "code").mkdir(parents=True)
    (project / "template.yaml").write_text(_USUAL_TEMPLATE)
    (project / "code/app.py").write_text(_USUAL_APP)
    (project / "code/requirements.txt").write_text("\n".join([*pins, "aws-xray-sdk"]))
    sam_build(project, project / "built")
    return project / "built/Usual"


def _first_reply(start: Callable[[], AbstractContextManager[Function]], event: dict[str, Any]) -> tuple[float, Any]:
    with start() as function:
        reply = function.invoke(event)
        milliseconds = function.cpu_seconds() * 1000
    if reply["statusCode"] != 200:
        raise RuntimeError(f"{event['rawPath']} answered {reply}")
    return milliseconds, json.loads(reply["body"])


if __name__ == "__main__":
    figures = run()
    print("| First request | CPU, ms | Times faster |\n|---|---|---|")
    for name, milliseconds in figures.items():
        print(f"| {name} | {milliseconds:.0f} | {figures[USUAL] / milliseconds:.1f} |")
