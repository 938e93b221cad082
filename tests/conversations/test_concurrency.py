"""Many clients at once, on a real server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Api, ok
from tests.support.histories import Chat, said, texts_of

pytestmark = pytest.mark.on_engines("sqlite", "ministack")

WRITERS, BATCHES, BATCH = 8, 25, 3


@pytest.fixture
def remote(server):
    api = Api.at(server.url)
    with api.http:
        yield api


def test_eight_writers_lose_nothing_and_split_no_batch_while_a_reader_follows(remote, store_name):
    chat = Chat(remote, store=store_name)

    def write(writer):
        for batch in range(BATCHES):
            chat.say(*(f"{writer}/{batch}/{place}" for place in range(BATCH)))

    followed, after = [], ""
    with ThreadPoolExecutor(WRITERS) as pool:
        writes = [pool.submit(write, writer) for writer in range(WRITERS)]
        while True:
            finished = all(each.done() for each in writes)
            page = chat.page(order="asc", limit=7, after=after)
            followed += texts_of(page["data"])
            after = page["last_id"] or after
            if finished and not page["has_more"]:
                break
    assert [each.result() for each in writes] == [None] * WRITERS

    assert followed == chat.texts()
    batches = [text.removesuffix("/0") for text in followed[::BATCH]]
    assert followed == [f"{batch}/{place}" for batch in batches for place in range(BATCH)]
    for writer in range(WRITERS):
        own = [batch for batch in batches if batch.startswith(f"{writer}/")]
        assert own == [f"{writer}/{batch}" for batch in range(BATCHES)]


def test_metadata_updates_during_appends_keep_both(remote, store_name):
    chat, sent = Chat(remote, store=store_name), [str(number) for number in range(15)]
    with ThreadPoolExecutor(1) as pool:
        appends = pool.map(chat.say, sent)
        for text in sent:
            ok(remote.post(chat.url, metadata={"turn": text}))
        list(appends)
    assert (chat.texts(), ok(remote.get(chat.url))["metadata"]) == (sent, {"turn": "14"})


def test_racing_creates_and_keyed_appends_each_apply_once(remote, store_name):
    def start(_):
        chat = Chat(remote, store=store_name, external_id="thread", items=said("first"))
        keyed = remote.with_headers({"Idempotency-Key": "k"})
        return chat.id, ok(keyed.post(chat.items_url, items=said("second")))["last_id"]

    with ThreadPoolExecutor(WRITERS) as pool:
        assert len(set(pool.map(start, range(WRITERS)))) == 1
    assert Chat(remote, store=store_name, external_id="thread").texts() == ["first", "second"]
