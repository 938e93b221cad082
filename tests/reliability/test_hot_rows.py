"""No row is written or checked by every write to a store: transactions that share a row cancel each other."""

import pytest

from tests.reliability.contents import BLOCKS, CONVERSATIONS, LARGE, message
from tests.reliability.faults import Recorder
from tests.support.api import ENTRIES, ok
from tests.support.seeding import bound


def entry_writes(api, name):
    path = f"/memories/{name}"
    ok(api.post(ENTRIES, path=path, contents="tea"))
    ok(api.post(f"{ENTRIES}:batchCreate", entries=[{"path": f"{path}/more", "contents": LARGE}]))
    ok(api.with_headers({"Idempotency-Key": "k"}).patch(ENTRIES, path=path, insert={"insert_text": LARGE}))
    ok(api.post(f"{ENTRIES}:restore", path=path, version=1))
    ok(api.delete(f"{ENTRIES}:history", path=path))
    ok(api.post(f"{ENTRIES}:rename", path=path, new_path=f"{path}/moved"))
    ok(api.delete(ENTRIES, path=f"{path}/moved"))


def conversation_writes(api, name):
    url = f"{CONVERSATIONS}/{ok(api.post(CONVERSATIONS, external_id=name))['id']}"
    ok(api.with_headers({"Idempotency-Key": "k"}).post(f"{url}/items", items=[message("a"), message("b", LARGE)]))
    ok(api.post(url, metadata={"topic": "tea"}))
    ok(api.delete(f"{url}/items/b"))
    ok(api.delete(url))


def block_writes(api, name):
    for content in ("tea", LARGE):
        ok(api.post(BLOCKS, conversationId=name, blockId="agent", blockName="Agent", role="user", content=content))
    ok(api.delete(BLOCKS, conversationId=name))


def touched(world, writes, scope, name):
    """Return the keys of every row that the requests wrote, deleted or checked."""
    with world.process(recorder := Recorder()) as rig:
        writes(bound(rig.api.using(world.names.tokens["app"]["token"]), scope), name)
    keys = set()
    for call in recorder.calls:
        if call.method == "transact":
            keys |= {write.key for write in call.arguments[0]}
        elif call.method == "write_many":
            keys |= {*(row.key for row in call.options["put"]), *call.options["delete"]}
    assert len(keys) > 5
    return keys


FAMILIES = pytest.mark.parametrize("writes", [entry_writes, conversation_writes, block_writes])


@FAMILIES
def test_writers_of_different_things_in_one_scope_share_no_row(world, writes):
    assert touched(world, writes, "ann", "one") & touched(world, writes, "ann", "two") == set()


@FAMILIES
def test_new_users_share_no_row_and_no_partition_takes_them_all(world, writes):
    users = [touched(world, writes, f"user {number}", "same") for number in range(12)]
    assert sum(map(len, users)) == len(set().union(*users))
    # Only the registry and the job queue are common to them, and both are spread over shards.
    partitions = [{key.partition for key in keys} for keys in users]
    assert {name.partition("#")[0] for name in partitions[0] & partitions[1]} <= {"scopes", "jobs"}
    for kind in ("scopes#", "jobs#"):
        assert len({name for names in partitions for name in names if name.startswith(kind)}) > 2
