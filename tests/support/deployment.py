"""The stack without AWS: requests and stream records reach the functions as template.yaml routes and filters them."""

import base64
import json
import uuid

import boto3
import httpx

from tests.support.api import Api
from tests.support.processes import ROOT
from tests.support.template import Template


def sample(name, **placeholders):
    """Return events/NAME.json, with its upper-case placeholders filled in."""
    text = (ROOT / "events" / f"{name}.json").read_text()
    for placeholder, value in placeholders.items():
        text = text.replace(placeholder.upper(), value)
    return json.loads(text)


def http_event(request):
    """Payload format 2.0: the path comes decoded, and repeated headers joined by commas."""
    is_text = "json" in request.headers.get("content-type", "")
    return {
        "version": "2.0",
        "rawPath": request.url.path,
        "rawQueryString": request.url.query.decode(),
        "headers": dict(request.headers),
        "requestContext": {
            "requestId": str(uuid.uuid4()),
            "stage": "$default",
            "http": {"method": request.method, "path": request.url.path, "sourceIp": "192.0.2.1"},
        },
        "body": (request.read() if is_text else base64.b64encode(request.read())).decode(),
        "isBase64Encoded": not is_text,
    }


def as_delivered(record):
    """Turn a record as boto3 reads it into JSON, as Lambda delivers it."""

    def encode(value):
        return base64.b64encode(value).decode() if isinstance(value, bytes) else value.timestamp()

    return json.loads(json.dumps(record, default=encode))


class Deployment:
    """`invoke(function, event)` runs a function. `environment` names the tables and their emulator."""

    def __init__(self, invoke, environment, token):
        self.template = Template()
        self.invoke = invoke
        self.token = token
        self.api = Api(httpx.Client(base_url="https://api.test", transport=httpx.MockTransport(self._route)), token)
        session, endpoint = boto3.Session(), environment["AWS_ENDPOINT_URL"]
        self.dynamodb, self.table = session.client("dynamodb", endpoint_url=endpoint), environment["MEMHOLD_TABLE"]
        self._streams = session.client("dynamodbstreams", endpoint_url=endpoint)
        arn = self.dynamodb.describe_table(TableName=self.table)["Table"]["LatestStreamArn"]
        [shard] = self._streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
        self._iterator = self._streams.get_shard_iterator(
            StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )["ShardIterator"]

    def rows(self, prefix=""):
        """Return the main table's items in the partitions that start so."""
        return [
            item for item in self.dynamodb.scan(TableName=self.table)["Items"] if item["pk"]["S"].startswith(prefix)
        ]

    def take_records(self):
        """Return the stream's new records that pass the filters."""
        records = []
        while (reply := self._streams.get_records(ShardIterator=self._iterator))["Records"]:
            records += map(as_delivered, reply["Records"])
            self._iterator = reply["NextShardIterator"]
        return list(filter(self.template.wakes_indexer, records))

    def drain(self):
        """Feed the indexer until its own writes wake it no more."""
        for _ in range(20):
            if not (records := self.take_records()):
                return
            assert self.invoke("indexer", {"Records": records}) == {"batchItemFailures": []}
        raise AssertionError("the indexer keeps waking itself")

    def _route(self, request):
        reply = self.invoke(self.template.function_for(request.url.path), http_event(request))
        body = base64.b64decode(reply["body"]) if reply["isBase64Encoded"] else reply["body"]
        return httpx.Response(reply["statusCode"], headers=reply["headers"], content=body)
