"""DynamoDB's limits. Both adapters enforce them, so what works on a laptop works on AWS.

https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/Constraints.html
"""

from collections.abc import Iterable, Sequence

from memhold.storage.table.base import Key, Put, Row, Write

MAX_PARTITION_KEY_BYTES = 2048
MAX_SORT_KEY_BYTES = 1024
MAX_ROW_BYTES = 400 * 1024
MAX_PAGE_BYTES = 1024 * 1024
MAX_TRANSACTION_WRITES = 100
MAX_TRANSACTION_BYTES = 4 * 1024 * 1024

_NAMES_BYTES = len("pk") + len("sk") + len("data") + len("stamp")
_TTL_BYTES = len("ttl") + 6


def row_size(row: Row) -> int:
    """Return the size that DynamoDB limits and bills: attribute names and values."""
    keys = len(row.key.partition.encode()) + len(row.key.sort.encode())
    return _NAMES_BYTES + keys + len(row.data) + len(row.stamp) + (0 if row.ttl is None else _TTL_BYTES)


def check_keys(keys: Iterable[Key]) -> None:
    for partition, sort in keys:
        if (
            not 0 < len(partition.encode()) <= MAX_PARTITION_KEY_BYTES
            or not 0 < len(sort.encode()) <= MAX_SORT_KEY_BYTES
        ):
            raise ValueError("a key is empty or too long")


def check_range(partition: str, prefix: str, after: str | None) -> None:
    check_keys([Key(partition, after if after is not None else prefix or "-")])
    if after is not None and not after.startswith(prefix):
        raise ValueError("a query starts outside its prefix")


def check_writes(rows: Sequence[Row], other_keys: Sequence[Key]) -> int:
    """Return the rows' total size."""
    keys = [*(row.key for row in rows), *other_keys]
    check_keys(keys)
    if len(set(keys)) < len(keys):
        raise ValueError("one request writes a row twice")
    sizes = [row_size(row) for row in rows]
    if max(sizes, default=0) > MAX_ROW_BYTES:
        raise ValueError("a row is too large")
    return sum(sizes)


def check_transaction(writes: Sequence[Write]) -> None:
    rows = [write.row for write in writes if isinstance(write, Put)]
    size = check_writes(rows, [write.key for write in writes if not isinstance(write, Put)])
    if not 0 < len(writes) <= MAX_TRANSACTION_WRITES or size > MAX_TRANSACTION_BYTES:
        raise ValueError("a transaction is empty or too large")
