"""The table on DynamoDB."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

import boto3
from botocore.config import Config

from memhold.deadlines import time_left
from memhold.storage.table import limits
from memhold.storage.table.base import ANYTHING, Check, Key, Page, Put, Row, Table, Write, new_id
from memhold.storage.table.dynamodb_errors import call, until_processed

T = TypeVar("T")
Item = dict[str, dict[str, Any]]

_KEYS_PER_BATCH_GET = 100
_WRITES_PER_BATCH = 25
_PARALLEL_BATCHES = 16
_REPLY_SECONDS = 5.0


def connect(service: str = "dynamodb") -> Any:
    """Make a client from boto3's usual settings. It never retries: `call` does, and knows what each failure means."""
    config = Config(
        # Only the legacy mode raises on a wrong checksum. The others return the damaged reply of their last attempt.
        retries={"mode": "legacy", "total_max_attempts": 1},
        connect_timeout=1,
        max_pool_connections=64,
        parameter_validation=False,
        tcp_keepalive=True,
    )
    client = boto3.Session().client(service, config=config)  # type: ignore[call-overload]
    client.meta.events.register("before-call", _limit_wait)
    return client


def _limit_wait(context: dict[str, Any], **_: object) -> None:
    # Never 0, which urllib3 refuses.
    context["read_timeout"] = max(time_left(_REPLY_SECONDS), 0.01)


class DynamoTable(Table):
    def __init__(self, client: Any, name: str) -> None:
        self.client = client
        self.name = name
        self._pool = ThreadPoolExecutor(_PARALLEL_BATCHES)

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Row]:
        distinct = list(dict.fromkeys(keys))
        limits.check_keys(distinct)
        batches = self._in_batches(self._get_batch, [_key_item(key) for key in distinct], _KEYS_PER_BATCH_GET)
        return {row.key: row for rows in batches for row in rows}

    def get_many_lagging(self, keys: Sequence[Key], *, fresh: Sequence[Key] = ()) -> dict[Key, Row]:
        limits.check_keys(keys)
        # Consistency is set per request, so the fresh rows go in one of their own, at the same time.
        beside = self._submit(self._get_batch, [_key_item(key) for key in fresh]) if fresh and keys else None
        read = partial(self._get_batch, consistent=False)
        batches = self._in_batches(read, [_key_item(key) for key in dict.fromkeys(keys)], _KEYS_PER_BATCH_GET)
        found = {row.key: row for rows in batches for row in rows}
        return found | ({row.key: row for row in beside.result()} if beside else self.get_many(fresh))

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        reverse: bool = False,
        limit: int | None = None,
    ) -> Page:
        limits.check_range(partition, prefix, after)
        request: dict[str, Any] = {
            "KeyConditionExpression": "pk = :pk",
            "ExpressionAttributeValues": {":pk": {"S": partition}},
        }
        if prefix:
            request["KeyConditionExpression"] += " AND begins_with(sk, :prefix)"
            request["ExpressionAttributeValues"][":prefix"] = {"S": prefix}
        if after is not None:
            request["ExclusiveStartKey"] = _key_item(Key(partition, after))
        if limit is not None:
            request["Limit"] = limit
        reply = call(
            self.client.query, TableName=self.name, ConsistentRead=True, ScanIndexForward=not reverse, **request
        )
        last = reply.get("LastEvaluatedKey")
        return Page([to_row(item) for item in reply["Items"]], last["sk"]["S"] if last else None)

    def transact(self, writes: Sequence[Write]) -> None:
        # A transaction even for one row. Its token makes DynamoDB answer a retry with the first outcome, where a plain
        # conditional write whose reply was lost would fail against itself, and be applied again.
        limits.check_transaction(writes)
        actions = [self._action(write) for write in writes]
        call(self.client.transact_write_items, TransactItems=actions, ClientRequestToken=new_id())

    def write_many(self, *, put: Sequence[Row] = (), delete: Sequence[Key] = ()) -> None:
        limits.check_writes(put, delete)
        requests = [{"PutRequest": {"Item": _row_item(row)}} for row in put]
        requests += [{"DeleteRequest": {"Key": _key_item(key)}} for key in delete]
        self._in_batches(self._write_batch, requests, _WRITES_PER_BATCH)

    def _in_batches(self, send: Callable[[list[Any]], T], requests: list[Any], size: int) -> list[T]:
        batches = [requests[start : start + size] for start in range(0, len(requests), size)]
        if len(batches) <= 1:
            return list(map(send, batches))
        return [sent.result() for sent in [self._submit(send, batch) for batch in batches]]

    def _submit(self, send: Callable[[list[Any]], T], batch: list[Any]) -> Future[T]:
        # With the caller's context, which holds its time limit.
        return self._pool.submit(copy_context().run, send, batch)

    def _get_batch(self, keys: list[Item], consistent: bool = True) -> list[Row]:
        rows: list[Row] = []

        def read(wanted: list[Item]) -> Any:
            request = {"Keys": wanted, "ConsistentRead": consistent}
            reply = call(self.client.batch_get_item, RequestItems={self.name: request})
            rows.extend(map(to_row, reply["Responses"].get(self.name, [])))
            return reply.get("UnprocessedKeys", {}).get(self.name, {}).get("Keys", [])

        until_processed(read, keys)
        return rows

    def _write_batch(self, requests: list[Any]) -> None:
        def write(unwritten: list[Any]) -> Any:
            reply = call(self.client.batch_write_item, RequestItems={self.name: unwritten})
            return reply.get("UnprocessedItems", {}).get(self.name, [])

        until_processed(write, requests)

    def _action(self, write: Write) -> dict[str, Any]:
        action: dict[str, Any] = {"TableName": self.name}
        if write.expect is None:
            action["ConditionExpression"] = "attribute_not_exists(pk)"
        elif write.expect != ANYTHING:
            action["ConditionExpression"] = "stamp = :stamp"
            action["ExpressionAttributeValues"] = {":stamp": {"S": write.expect}}
        if isinstance(write, Put):
            return {"Put": {**action, "Item": _row_item(write.row)}}
        return {"ConditionCheck" if isinstance(write, Check) else "Delete": {**action, "Key": _key_item(write.key)}}


def to_key(item: Item) -> Key:
    return Key(item["pk"]["S"], item["sk"]["S"])


def to_row(item: Item) -> Row:
    return Row(to_key(item), item["data"]["B"], item["stamp"]["S"], int(item["ttl"]["N"]) if "ttl" in item else None)


def _key_item(key: Key) -> Item:
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}}


def _row_item(row: Row) -> Item:
    item = {**_key_item(row.key), "data": {"B": row.data}, "stamp": {"S": row.stamp}}
    if row.ttl is not None:
        item["ttl"] = {"N": str(row.ttl)}
    return item
