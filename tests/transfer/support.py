"""Exporting and importing in process, the way the commands do."""

import io
import json

from memhold.client.transfer.exporting import export_store
from memhold.client.transfer.importing import check_file, prepare_store, send_file
from memhold.client.transfer.sending import Sender
from memhold.client.transfer.writing import write_export
from memhold.storage.backend import now_ms
from tests.support.api import STORE_NAME, ok
from tests.support.clients import client_on
from tests.support.seeding import bound

CONVERSATIONS = "/v1/conversations"
BLOCKS = "/api/memory"


def message(item_id, text=None):
    return {"id": item_id, "role": "user", "content": text or item_id}


def data_of(export):
    """Return an export's lines, without the one thing that differs each time."""
    header, *rest = map(json.loads, export.split(b"\n")[:-1])
    return [header | {"exported_at": None}, *rest]


def file_of(*lines, exported_at="2026-01-01T00:00:00Z"):
    header = {"type": "header", "format": "memhold-export", "version": 1, "exported_at": exported_at}
    lines = [header | {"store": {"name": STORE_NAME}}, *lines, {"type": "end", "lines": len(lines) + 2}]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def entry_line(name, contents="text", **fields):
    times = {"create_time": "2025-01-01T00:00:00Z", "update_time": "2025-02-01T00:00:00Z"}
    return {"type": "entry", "scope": "ann", "path": f"/memories/{name}", "contents": contents, **times} | fields


def conversation_lines(conversation_id, *item_ids, **fields):
    head = {"type": "conversation", "scope": "ann", "id": conversation_id, "metadata": {}}
    items = [{"type": "item", "conversation_id": conversation_id, "item": message(each)} for each in item_ids]
    return [head | {"create_time": "2025-01-01T00:00:00Z"} | fields, *items]


def record_lines(*contents):
    ids = {"scope": "ann", "workflow_id": "default", "conversation_id": "7", "block_id": "default"}
    times = {"create_time": "2025-01-01T00:00:00Z", "update_time": "2025-02-01T00:00:00Z"}
    messages = [{"type": "message", "role": "user", "content": content} for content in contents]
    return [{"type": "block_record", **ids, **times}, *messages]


def ignore(amount):
    pass


class Imported:
    def __init__(self, sender, told):
        self.counts = {kind: dict(+counts) for kind, counts in sender.report.counts.items() if counts.total()}
        self.told = told


class Side:
    """A server, and short ways to use one scope of it."""

    def __init__(self, rig, folder):
        self.rig = rig
        self.api = rig.api
        self.ann = bound(rig.api, "ann")
        self._file = folder / "export.jsonl"

    def export(self, *scopes):
        _next_millisecond()
        write_export(self._file, export_store(client_on(self.api), STORE_NAME, scopes))
        _next_millisecond()
        return self._file.read_bytes()

    def load(self, export, *, store=STORE_NAME, scope=None, overwrite=False, client=None):
        client, told = client or client_on(self.api), []
        header = check_file(io.BytesIO(export), ignore, scope)
        prepare_store(client, store, header.store)
        sender = Sender(client, store, told.append, overwrite=overwrite)
        send_file(sender, io.BytesIO(export), header, ignore, scope)
        return Imported(sender, told)

    def edit(self, name, contents):
        return self.api.save(f"/memories/{name}", contents, overwrite=True)

    def contents(self, name):
        return self.api.read(f"/memories/{name}")["contents"]

    def start(self, *item_ids, **fields):
        conversation = ok(self.ann.post(CONVERSATIONS, **fields))["id"]
        self.append(conversation, *item_ids)
        return conversation

    def append(self, conversation, *item_ids):
        for start in range(0, len(item_ids), 40):
            items = [message(item_id) for item_id in item_ids[start : start + 40]]
            ok(self.ann.post(f"{CONVERSATIONS}/{conversation}/items", items=items))

    def pop(self, conversation, *item_ids):
        for item_id in item_ids:
            ok(self.ann.delete(f"{CONVERSATIONS}/{conversation}/items/{item_id}"))

    def item_ids(self, conversation):
        return [item.id for item in client_on(self.api).list_items(conversation)]

    def label(self, conversation, **metadata):
        ok(self.ann.post(f"{CONVERSATIONS}/{conversation}", metadata=metadata))

    def metadata(self, conversation):
        return ok(self.ann.get(f"{CONVERSATIONS}/{conversation}"))["metadata"]

    def say(self, *contents, **fields):
        for content in contents:
            ok(self.ann.post(BLOCKS, **{"conversationId": "7", "role": "user", "content": content} | fields))

    def record(self, **filters):
        (record,) = ok(self.ann.get(BLOCKS, conversationId="7", **filters))["memories"]
        return record

    def said(self, **filters):
        return [each["content"] for each in self.record(**filters)["data"]]

    def forget(self):
        ok(self.ann.delete(BLOCKS, conversationId="7"))
        _next_millisecond()


def _next_millisecond():
    """Times are kept in milliseconds, and these tests do several things in one."""
    start = now_ms()
    while now_ms() == start:
        pass
