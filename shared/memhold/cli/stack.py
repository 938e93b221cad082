"""Finding a deployed stack, with the operator's AWS credentials."""

from dataclasses import replace
from typing import Annotated, NamedTuple

import typer

from memhold.settings import BadSettings, Settings

StackName = Annotated[
    str | None, typer.Option("--stack", metavar="NAME", help="Use the tables of this CloudFormation stack.")
]


class Stack(NamedTuple):
    url: str
    settings: Settings


def find_stack(name: str) -> Stack:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError, NoRegionError

    try:
        stack = boto3.Session().client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
    except NoRegionError:
        raise BadSettings("set AWS_DEFAULT_REGION to the stack's region") from None
    except (BotoCoreError, ClientError) as error:
        raise BadSettings(f"cannot read the stack {name}: {error}") from None
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
    if not outputs.keys() >= {"Url", "TableName", "IndexTableName"}:
        raise BadSettings(f"{name} is not a finished Memhold stack: its status is {stack['StackStatus']}")
    settings = Settings(outputs["TableName"], outputs["IndexTableName"])
    parameters = {each["ParameterKey"]: each["ParameterValue"] for each in stack.get("Parameters", [])}
    if parameters.get("Embedder") == "bedrock":
        settings = replace(settings, embedder="bedrock", embedding_model=parameters["EmbeddingModel"])
    return Stack(outputs["Url"], settings)
