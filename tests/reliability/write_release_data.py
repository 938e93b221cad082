"""Write the data folder that every later release must open whole, with what this release reads from it.

    python -m tests.reliability.write_release_data

Run it just before a release, and commit releases/VERSION.zip. Never write a released version's file again.
"""

import json
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from memhold import __version__
from memhold.runtime.backends import open_embedded
from memhold.storage.space import Section
from tests.reliability.catalog import WRITES
from tests.reliability.contents import BLOCKS, CONVERSATIONS, LARGE, entries_of, fill, message
from tests.reliability.world import SETTINGS, StillClock
from tests.support.api import ENTRIES, STORE, STORES, TOKENS, UC, ok
from tests.support.rig import Rig
from tests.support.seeding import bound, seed

RELEASES = Path(__file__).parent / "releases"
# All of its rows are in the file, behind an erase whose purge has not begun.
ERASED_WORD = "zanzibar"
SCOPE = "zoë #1/销售"

_KEYED = ["edit_large_entry", "append_large_item", "add_message"]
_OTHERS = ["import_entries", "import_conversation", "import_record", "add_record", "change_grants", "delete_item"]


def write_release_data(archive):
    with tempfile.TemporaryDirectory() as temporary:
        folder, clock = Path(temporary), StillClock()
        backend = open_embedded(folder, SETTINGS, clock)
        with Rig(backend) as rig:
            names, tokens = _write(rig)
            partitions = {partition.partition("#")[0] for partition, _, _ in rig.all_rows()}
            assert partitions >= {*Section, "jobs"}, "a kind of row is missing"
            replies = []
            rig.api.http.event_hooks["response"] = [replies.append]
            _read(rig.api, tokens)
            for name in _KEYED:
                ok(WRITES[name].send(rig.api, names))
        for table in (backend.table, backend.index):
            table.scrubber.scrub()
            table.close()
        with ZipFile(archive, "w", ZIP_DEFLATED) as output:
            for file in sorted(folder.glob("*.db")):
                output.write(file, f"data/{file.name}")
            output.writestr("calls.json", json.dumps({"now_ms": clock(), "calls": list(map(_describe, replies))}))


def _write(rig):
    admin, names = rig.api, fill(rig)
    api = bound(admin, SCOPE)
    # Enough words for a segment with its postings in rows of their own.
    for start in range(0, 400, 40):
        notes = [
            {"path": f"/memories/notes/{n}", "contents": " ".join(f"word{n + step}" for step in range(30))}
            for n in range(start, start + 40)
        ]
        ok(api.post(f"{ENTRIES}:batchCreate", entries=notes))
    ok(api.post(ENTRIES, path="/memories/é 报告", description="Quarterly", contents="季度销售报告\r\n\x0c" + LARGE))
    seed(admin, "gone", ERASED_WORD, entries=3)
    rig.drain()
    # Several chunks long.
    ok(api.post(CONVERSATIONS, metadata={"topic": "tea"}, items=[message("image", "A" * 400_000)]))
    for name in [*_KEYED, *_OTHERS]:
        ok(WRITES[name].send(admin, names))

    # From here on the worker has done nothing, so its jobs, markers and stream records are in the file too.
    ok(api.post(f"{ENTRIES}:rename", path="/memories/notes/0", new_path="/memories/first"))
    ok(api.delete(ENTRIES, path="/memories/notes/1"))
    ok(admin.delete(f"{STORE}/scopes", scope="gone"))
    limited = ok(admin.post(TOKENS, principal="app", scope="ann", read_only=True, lifetime_seconds=10**6))
    ok(admin.delete(TOKENS, principal="eve"))
    ok(admin.delete(f"{TOKENS}/{names.tokens['spare']['token_id']}"))
    return names, [token["token"] for token in [*names.tokens.values(), limited]]


def _read(admin, tokens):
    ok(admin.get(TOKENS))
    ok(admin.get(f"{UC}/permissions/catalog/main"))
    for token in tokens:
        for scope in ("ann", "bob"):
            admin.using(token).get(f"{ENTRIES}:get", scope=scope, path="/memories/small")
    for store in ok(admin.get("/api/memhold/v1/stores"))["memory_stores"]:
        name = store["full_name"]
        ok(admin.get(f"{UC}/permissions/memory_store/{name}"))
        for scope in [*(each["scope"] for each in ok(admin.get(f"{STORES}/{name}/scopes"))["scopes"]), "gone"]:
            _read_scope(bound(admin, scope, name), entries_of(name))
    for query in ("word428", "销售", "oolong", "mint"):
        scope = SCOPE if query in ("word428", "销售") else "ann"
        assert ok(admin.post(f"{ENTRIES}:search", scope=scope, query=query, top_k=1))["results"]


def _read_scope(api, entries):
    for entry in ok(api.get(entries, view="full"))["entries"]:
        if entry["version"] > 1:
            ok(api.get(f"{entries}:history", path=entry["path"]))
    for conversation in ok(api.get(CONVERSATIONS))["data"]:
        for item in ok(api.get(url := f"{CONVERSATIONS}/{conversation['id']}/items"))["data"]:
            ok(api.get(f"{url}/{item['id']}"))
    for name in {record["blockName"] for record in ok(api.get(BLOCKS, timestamps=True))["memories"]}:
        ok(api.get(BLOCKS, blockName=name))


def _describe(response):
    request = response.request
    kept = ("authorization", "x-memory-store", "x-memory-scope", "idempotency-key")
    reply = response.json() if response.status_code == 200 else {}
    # A later release may rank differently.
    for result in reply.get("results", []):
        del result["score"]
    return {
        "method": request.method,
        "url": request.url.raw_path.decode(),
        "headers": {name: request.headers[name] for name in kept if name in request.headers},
        "content": request.content.decode(),
        "status": response.status_code,
        "reply": reply,
    }


if __name__ == "__main__":
    write_release_data(RELEASES / f"{__version__}.zip")
