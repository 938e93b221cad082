"""DynamoDB's stream: its records as Lambda delivers them, and a poller for a server outside Lambda."""

import base64
import time
from typing import Any

from botocore.exceptions import ClientError

from memhold.storage.table.base import Change
from memhold.storage.table.dynamodb import DynamoTable, connect, to_key, to_row
from memhold.storage.table.dynamodb_errors import call

_SHARD_REFRESH_SECONDS = 10.0


def to_change(record: dict[str, Any]) -> Change | None:
    """Return None for a delete that Memhold made itself: it has already done what follows from it."""
    images = record["dynamodb"]
    if record["eventName"] != "REMOVE":
        return Change(to_key(images["Keys"]))
    # Only TTL deletes carry an identity.
    if not record.get("userIdentity"):
        return None
    row = to_row(images["OldImage"])
    # Lambda's event is JSON, so binary values come as base64.
    if isinstance(row.data, str):
        row.data = base64.b64decode(row.data)
    return Change(row.key, row)


class StreamPoller:
    """Starts at the oldest record that the stream still holds. Handling a record twice is harmless."""

    def __init__(self, table: DynamoTable) -> None:
        self._streams = connect("dynamodbstreams")
        self._arn = call(table.client.describe_table, TableName=table.name)["Table"]["LatestStreamArn"]
        # None marks a shard that has been read to its end.
        self._iterators: dict[str, str | None] = {}
        self._next_iterators: dict[str, str | None] = {}
        self._refresh_at = 0.0

    def read(self) -> list[Change]:
        if time.monotonic() >= self._refresh_at:
            self._refresh_shards()
        records = []
        self._next_iterators = {}
        for shard, iterator in list(self._iterators.items()):
            if iterator is None:
                continue
            try:
                reply = call(self._streams.get_records, ShardIterator=iterator)
            except ClientError as error:
                if error.response["Error"]["Code"] not in ("ExpiredIteratorException", "TrimmedDataAccessException"):
                    raise
                del self._iterators[shard]
                continue
            records += reply["Records"]
            self._next_iterators[shard] = reply.get("NextShardIterator")
        return [change for change in map(to_change, records) if change]

    def acknowledge(self) -> None:
        self._iterators.update(self._next_iterators)

    def _refresh_shards(self) -> None:
        shards: list[str] = []
        start: dict[str, str] = {}
        while True:
            stream = call(self._streams.describe_stream, StreamArn=self._arn, **start)["StreamDescription"]
            shards += [shard["ShardId"] for shard in stream["Shards"]]
            if not stream.get("LastEvaluatedShardId"):
                break
            start = {"ExclusiveStartShardId": stream["LastEvaluatedShardId"]}
        known = self._iterators
        self._iterators = {shard: known[shard] if shard in known else self._oldest(shard) for shard in shards}
        self._refresh_at = time.monotonic() + _SHARD_REFRESH_SECONDS

    def _oldest(self, shard: str) -> str:
        reply = call(
            self._streams.get_shard_iterator, StreamArn=self._arn, ShardId=shard, ShardIteratorType="TRIM_HORIZON"
        )
        return str(reply["ShardIterator"])
