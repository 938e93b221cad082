"""Clients that do mixed work on a real server, remember what it acknowledged, and can check that all of it is there."""

import random
import ssl
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.reliability.contents import BLOCKS, CONVERSATIONS, LARGE
from tests.support.api import ENTRIES, Api, ok
from tests.support.seeding import bound

JOURNAL = "/memories/journal"
# Everybody's scope, whose one entry all of the clients edit.
SHARED = "shared"
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Client:
    """Each write carries a word of its own, and belongs to one of five sequences."""

    def __init__(self, url, number):
        self._name = f"c{number}x"
        self._random = random.Random(number)
        self._sent = {kind: [] for kind in ("note", "line", "shared line", "items", "message")}
        # Words that must be there, and words that must not. One whose reply never came is in neither.
        self.kept, self._absent = set(), set()
        self.statuses = Counter()
        self.connect(url)
        ok(self._api.post(ENTRIES, path=JOURNAL))
        self._items = f"{CONVERSATIONS}/{ok(self._api.post(CONVERSATIONS))['id']}/items"

    def connect(self, url):
        admin = Api(httpx.Client(base_url=url, timeout=120, verify=_NO_TLS))
        self._api, self._shared = bound(admin, self._name), bound(admin, SHARED)

    def work(self, stop):
        """Go on until told to stop, or until the server has gone."""
        steps = [self.write] * 5 + [self._read] * 4 + [self._delete_note]
        try:
            while not stop.is_set():
                self.statuses[self._random.choice(steps)().status_code] += 1
        except httpx.TransportError:
            self.statuses["no reply"] += 1

    def write(self):
        kind = self._random.choices(list(self._sent), [8, 3, 1, 8, 4])[0]
        word = f"{self._name}{sum(map(len, self._sent.values()))}x"
        text = word + (LARGE if self._random.random() < 0.05 else "")
        self._sent[kind].append(word)
        if kind == "note":
            reply = self._api.post(ENTRIES, path=f"/memories/notes/{word}", contents=f"tea {text}")
        elif kind == "items":
            reply = self._api.post(self._items, items=[{"role": "user", "content": text}] * 2)
        elif kind == "message":
            reply = self._api.post(BLOCKS, conversationId="1", role="user", content=text)
        else:
            api = self._api if kind == "line" else self._shared
            reply = api.patch(ENTRIES, path=JOURNAL, insert={"insert_text": word})
        if reply.status_code != 500:
            (self.kept if reply.status_code == 200 else self._absent).add(word)
        return reply

    def check(self):
        found = self._found()
        for kind, sent in self._sent.items():
            present = set(found[kind])
            assert [word for word in sent if word in self.kept and word not in present] == [], f"{kind} lost"
            assert present & self._absent == set(), f"{kind} was refused or deleted"
            assert found[kind] == [word for word in sent if word in present], f"{kind} repeated or out of order"
        for word in self._sent["note"][-3:]:
            results = ok(self._api.post(f"{ENTRIES}:search", query=word, path_prefix=f"/memories/notes/{word}"))
            assert len(results["results"]) == (word in found["note"])

    def _read(self):
        kind = self._random.randrange(5)
        if kind < 2:
            return self._api.post(f"{ENTRIES}:search", query="tea")
        if kind == 2:
            return self._api.get(f"{ENTRIES}:get", path=JOURNAL)
        return self._api.get(self._items) if kind == 3 else self._api.get(BLOCKS, lastMessages=10)

    def _delete_note(self):
        if not (notes := [word for word in self._sent["note"] if word in self.kept]):
            return self._read()
        self.kept.remove(word := self._random.choice(notes))
        reply = self._api.delete(ENTRIES, path=f"/memories/notes/{word}")
        if reply.status_code != 500:
            (self._absent if reply.status_code == 200 else self.kept).add(word)
        return reply

    def _found(self):
        notes = ok(self._api.get(ENTRIES, path_prefix="/memories/notes/", view="full"))["entries"]
        items, page = [], {"has_more": True, "last_id": ""}
        while page["has_more"]:
            page = ok(self._api.get(self._items, order="asc", limit=100, after=page["last_id"]))
            items += [item["content"][0]["text"].strip() for item in page["data"]]
        assert items[::2] == items[1::2], "half of a batch"
        records = ok(self._api.get(BLOCKS))["memories"]
        own, shared = (ok(api.get(f"{ENTRIES}:get", path=JOURNAL))["contents"] for api in (self._api, self._shared))
        return {
            "note": sorted((note["contents"].split()[1] for note in notes), key=lambda word: (len(word), word)),
            "line": own.split(),
            "shared line": [word for word in shared.split() if word.startswith(self._name)],
            "items": items[::2],
            "message": [each["content"].strip() for record in records for each in record["data"]],
        }


def new_clients(urls, count):
    """Make the store, and clients that take the servers in turn."""
    admin = Api.at(urls[0])
    admin.create_store()
    admin.save(JOURNAL, scope=SHARED)
    return [Client(urls[number % len(urls)], number) for number in range(count)]


@contextmanager
def working(clients):
    stop = threading.Event()
    with ThreadPoolExecutor(len(clients)) as pool:
        runs = [pool.submit(client.work, stop) for client in clients]
        try:
            yield
        finally:
            stop.set()
    for run in runs:
        run.result()


def statuses(clients):
    return sum((Counter(dict(client.statuses)) for client in clients), Counter())
