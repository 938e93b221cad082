"""DynamoDB answers part of a batch, and the emulators never do."""

import pytest

from memhold.storage.table import dynamodb_errors
from memhold.storage.table.base import Key, Row, Throttled

pytestmark = pytest.mark.on_engines("moto")
ROWS = [Row(Key("segment", f"{number:03}"), b"x") for number in range(100)]


class Stingy:
    """Does `share` of each batch. BatchGetItem reads 1 MB of a partition, so two rows if they are large."""

    def __init__(self, client, share):
        self._client = client
        self._share = share

    def batch_get_item(self, RequestItems):
        [(name, request)] = RequestItems.items()
        now, later = request["Keys"][: self._share], request["Keys"][self._share :]
        reply = self._client.batch_get_item(RequestItems={name: {"Keys": now}}) if now else {"Responses": {}}
        return reply | {"UnprocessedKeys": {name: {"Keys": later}} if later else {}}

    def batch_write_item(self, RequestItems):
        [(name, writes)] = RequestItems.items()
        if now := writes[: self._share]:
            self._client.batch_write_item(RequestItems={name: now})
        return {"UnprocessedItems": {name: writes[self._share :]} if writes[self._share :] else {}}


@pytest.fixture
def stingy_table(backend, monkeypatch):
    def make(share):
        monkeypatch.setattr(dynamodb_errors, "PATIENCE_SECONDS", 0)
        backend.table.client = Stingy(backend.table.client, share)
        return backend.table

    return make


def test_batch_that_makes_progress_uses_up_no_patience(stingy_table):
    table = stingy_table(2)
    table.write_many(put=ROWS[:25])
    assert table.get_many(row.key for row in ROWS) == {row.key: row for row in ROWS[:25]}


def test_batch_that_makes_none_is_throttled(stingy_table):
    table = stingy_table(0)
    with pytest.raises(Throttled):
        table.get(ROWS[0].key)
    with pytest.raises(Throttled):
        table.write_many(put=ROWS[:1])
