"""Creating the tables outside CloudFormation, as template.yaml defines them."""

from contextlib import suppress

from memhold.table.dynamodb import DynamoTable


def create_table(table: DynamoTable, *, is_main: bool) -> None:
    """Create the table unless it exists. Only the main table has a stream and a TTL."""
    client = table.client
    # Old images, because tidying up after a TTL delete needs the row that went.
    stream = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "OLD_IMAGE"}} if is_main else {}
    with suppress(client.exceptions.ResourceInUseException):
        client.create_table(
            TableName=table.name,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
            **stream,
        )
    client.get_waiter("table_exists").wait(TableName=table.name, WaiterConfig={"Delay": 1, "MaxAttempts": 120})
    ttl = client.describe_time_to_live(TableName=table.name)["TimeToLiveDescription"]
    if is_main and ttl["TimeToLiveStatus"] == "DISABLED":
        client.update_time_to_live(
            TableName=table.name, TimeToLiveSpecification={"Enabled": True, "AttributeName": "ttl"}
        )
