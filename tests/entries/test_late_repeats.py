"""A request that is repeated after its path has come to hold something else."""

from tests.support.api import ENTRIES, ok, refused

A = {"scope": "ann", "path": "/memories/a"}


def test_repeated_purge_spares_what_was_deleted_since(api, rig):
    once = api.with_headers({"Idempotency-Key": "k"})
    api.save(A["path"], "first")
    ok(once.delete(ENTRIES, **A, purge=True))
    rig.clock.skip(1)
    api.save(A["path"], "second")
    ok(api.delete(ENTRIES, **A))
    ok(once.delete(ENTRIES, **A, purge=True))
    assert ok(api.post(f"{ENTRIES}:undelete", **A))["contents"] == "second"


def test_repeated_create_never_answers_with_another_entry(api):
    once = api.with_headers({"Idempotency-Key": "k"})
    batch = {"scope": "ann", "entries": [{"path": "/memories/b"}]}
    once.save(A["path"], "mine")
    ok(once.post(f"{ENTRIES}:batchCreate", **batch))
    for path in ("/memories/a", "/memories/b"):
        ok(api.post(f"{ENTRIES}:rename", scope="ann", path=path, new_path=f"{path}2"))
        api.save(path, "another's")
    refused(once.post(ENTRIES, **A, contents="mine"), 404)
    assert ok(once.post(f"{ENTRIES}:batchCreate", **batch))["entries"] == []
