"""Creating the tables outside CloudFormation, as template.yaml defines them."""

from contextlib import suppress

from memhold.storage.table.dynamodb import DynamoTable
from memhold.storage.table.dynamodb_errors import call

# Old images, because tidying up after a TTL delete needs the row that went.
_STREAM = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "OLD_IMAGE"}}


def create_table(table: DynamoTable, *, is_main: bool) -> None:
    """Create the table unless it exists. The main one gets a stream and a TTL, which a restored table also lacks."""
    client = table.client
    with suppress(client.exceptions.ResourceInUseException):
        client.create_table(
            TableName=table.name,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
            **(_STREAM if is_main else {}),
        )
    _wait_until_active(table)
    if not is_main:
        return
    if not has_stream(table):
        client.update_table(TableName=table.name, **_STREAM)
        _wait_until_active(table)
    if client.describe_time_to_live(TableName=table.name)["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED":
        client.update_time_to_live(
            TableName=table.name, TimeToLiveSpecification={"Enabled": True, "AttributeName": "ttl"}
        )


def has_stream(table: DynamoTable) -> bool:
    # Not `LatestStreamArn`, which goes on naming a stream that has been turned off.
    description = call(table.client.describe_table, TableName=table.name)["Table"]
    return bool(description.get("StreamSpecification", {}).get("StreamEnabled"))


def _wait_until_active(table: DynamoTable) -> None:
    table.client.get_waiter("table_exists").wait(TableName=table.name, WaiterConfig={"Delay": 1, "MaxAttempts": 120})
