"""What every adapter promises, on every engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memhold.runtime.worker_thread import open_feed
from memhold.storage.table.base import ABSENT, Check, Conflict, Delete, Key, Put, Row
from memhold.storage.table.retry import retry_conflicts

every_engine = pytest.mark.on_engines("sqlite", "moto", "ministack")
# moto loses concurrent updates, and its stream shows writes that were rolled back.
faithful_engines = pytest.mark.on_engines("sqlite", "ministack")

A, B = Key("p", "a"), Key("p", "b")


@pytest.fixture
def table(backend):
    return backend.table


def fill(table, *sorts, partition="p", data=b"x"):
    table.write_many(put=[Row(Key(partition, sort), data) for sort in sorts])


def sorts(rows):
    return [row.key.sort for row in rows]


@every_engine
def test_row_comes_back_unchanged(table):
    row = Row(Key("p#ü", "季/%_"), bytes(range(256)), ttl=4_000_000_000)
    table.transact([Put(row)])
    assert table.get(row.key) == row
    assert table.get(Key("p#ü", "季/")) is None


@every_engine
def test_get_many_takes_any_number_of_keys_and_repeats(table):
    fill(table, *map(str, range(130)))
    keys = [Key("p", str(number)) for number in range(150)]
    assert set(table.get_many(keys + keys)) == set(keys[:130])
    assert table.get_many([]) == {}


@every_engine
def test_query_orders_by_utf8_within_one_partition(table):
    ordered = ["A", "a", "a b", "a/b", "ab", "é", "\uffee", "😀", "\U0010ffff", "\U0010ffffz"]
    fill(table, *reversed(ordered))
    fill(table, "a", partition="pp")
    assert sorts(table.rows("p")) == ordered
    assert sorts(table.rows("p", reverse=True, batch=3)) == ordered[::-1]


@every_engine
def test_prefix_is_literal(table):
    fill(table, "a%", "a%b", "a_", "ab", "A%", "a%\U0010ffffz")
    assert sorts(table.rows("p", prefix="a%")) == ["a%", "a%b", "a%\U0010ffffz"]


@every_engine
def test_query_starts_after_a_key_that_need_not_exist(table):
    fill(table, "j9", "k1", "k3", "k5", "l0")
    assert sorts(table.rows("p", prefix="k", after="k2")) == ["k3", "k5"]
    assert sorts(table.rows("p", prefix="k", after="k3")) == ["k5"]
    assert sorts(table.rows("p", prefix="k", after="k4", reverse=True)) == ["k3", "k1"]
    assert sorts(table.rows("p", prefix="k", after="k3", reverse=True)) == ["k1"]
    assert sorts(table.rows("p", prefix="k", after="k9")) == []
    assert sorts(table.rows("p", prefix="k", after="k0", reverse=True)) == []


@every_engine
def test_page_ends_at_its_limit_or_a_megabyte(table):
    fill(table, *"abcdefgh", data=bytes(300_000))
    assert table.query("p", limit=2).resume_after == "b"
    page = table.query("p")
    assert 3 <= len(page.rows) <= 4
    assert page.resume_after == page.rows[-1].key.sort
    assert sorts(table.rows("p")) == list("abcdefgh")


@every_engine
def test_conditions_hold_for_the_stamp_that_was_read(table):
    first = Row(A, b"1")
    table.transact([Put(first, ABSENT)])
    table.transact([Put(Row(A, b"2"), first.stamp), Check(B, ABSENT)])
    for stale in (
        Put(Row(A, b"3"), ABSENT),
        Put(Row(A, b"3"), first.stamp),
        Delete(A, first.stamp),
        Check(B, first.stamp),
    ):
        with pytest.raises(Conflict):
            table.transact([stale])
    assert table.get(A).data == b"2"
    table.transact([Delete(A, table.get(A).stamp)])
    assert table.get(A) is None


@every_engine
def test_failed_transaction_writes_nothing(table):
    fill(table, "a")
    with pytest.raises(Conflict):
        table.transact([Put(Row(B, b"new")), Check(A, ABSENT)])
    assert sorts(table.rows("p")) == ["a"]


@every_engine
def test_write_many_puts_and_deletes(table):
    fill(table, "a", "b")
    table.write_many(put=[Row(Key("p", "c"), b"x")], delete=[A, Key("p", "never")])
    assert sorts(table.rows("p")) == ["b", "c"]


@every_engine
@pytest.mark.parametrize(
    "writes",
    [
        lambda: [Put(Row(A, bytes(400 * 1024)))],
        lambda: [Put(Row(Key("p", "é" * 513), b"x"))],
        lambda: [Put(Row(Key("p" * 2049, "a"), b"x"))],
        lambda: [Put(Row(Key("p", ""), b"x"))],
        lambda: [Put(Row(A, b"x")), Delete(A)],
        lambda: [Put(Row(Key("p", str(number)), b"x")) for number in range(101)],
        lambda: [Put(Row(Key("p", str(number)), bytes(390_000))) for number in range(11)],
    ],
)
def test_dynamodbs_limits_hold(table, writes):
    with pytest.raises(ValueError, match=r"too long|too large|twice"):
        table.transact(writes())
    assert sorts(table.rows("p")) == []


@every_engine
def test_feed_repeats_a_change_until_it_is_acknowledged(backend):
    feed, key = open_feed(backend), Key("jobs#0", "a")
    backend.table.transact([Put(Row(key, b"x"))])
    assert [change.key for change in feed.read()] == [key]
    assert [change.key for change in feed.read()] == [key]
    feed.acknowledge()
    backend.table.write_many(delete=[key])
    assert feed.read() == []


@faithful_engines
def test_feed_holds_no_failed_transaction(backend):
    feed = open_feed(backend)
    with pytest.raises(Conflict):
        backend.table.transact([Put(Row(Key("jobs#0", "a"), b"x")), Check(A, "stamp")])
    assert feed.read() == []


@faithful_engines
def test_concurrent_conditional_writes_lose_nothing(table):
    def append():
        row = table.get(A)
        table.transact([Put(Row(A, row.data + b"x"), row.stamp)])

    fill(table, "a")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: retry_conflicts(append), range(64)))
    assert table.get(A).data == b"x" * 65


def test_embedded_ttl_removes_a_row_and_tells_the_feed(table):
    row = Row(A, b"old", ttl=100)
    table.write_many(put=[row, Row(B, b"kept", ttl=101)])
    assert table.expire(100) == 1
    assert sorts(table.rows("p")) == ["b"]
    assert [(change.key, change.expired.data, change.expired.stamp) for change in table.read()] == [
        (A, b"old", row.stamp)
    ]
