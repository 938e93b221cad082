"""What the world holds before each experiment."""

from dataclasses import dataclass

from memhold.blocks.repository import RECORDS_PER_DELETE
from memhold.wire.fields import from_ms
from tests.support.api import STORE_NAME, STORES, TOKENS, ok
from tests.support.seeding import bound

# A store that keeps no history, and whose conversations expire within the day that `settle` lets pass.
BRIEF = "main.default.brief"
CONVERSATIONS = "/v1/conversations"
BLOCKS = "/api/memory"
# Too large to be stored inline, in an entry or in a log.
LARGE = " " * 17_000
# A word of most messages that the world holds or that a request adds, and of few enough for one reply.
SPOKEN = "first large last hello long extra new old b c m59"


@dataclass
class Names:
    """What the server chose: replies that minted tokens, by comment, and conversations' ids, by external id."""

    tokens: dict
    conversations: dict


def entries_of(store=STORE_NAME):
    return f"{STORES}/{store}/entries"


def native(call, store=STORE_NAME):
    return f"/api/memhold/v1/stores/{store}/{call}"


def message(item_id, padding=""):
    return {"id": item_id, "role": "user", "content": item_id + padding}


def fill(rig):
    admin = rig.api
    admin.create_store(shared_scopes=["bob"])
    admin.create_store(BRIEF, history_days=0, conversation_ttl_seconds=3600)
    admin.grant("app", "ALL_PRIVILEGES", on="catalog/main")
    admin.grant("eve", "READ_MEMORY_STORE")
    principals = {"app": "app", "spare": "app", "eve": "eve"}
    tokens = {name: ok(admin.post(TOKENS, principal=owner, comment=name)) for name, owner in principals.items()}
    ann, bob, brief = bound(admin, "ann"), bound(admin, "bob"), bound(admin, "ann", BRIEF)

    for api, url in ((ann, entries_of()), (brief, entries_of(BRIEF))):
        ok(api.post(url, path="/memories/small", contents="tea at noon"))
        ok(api.post(url, path="/memories/large", contents="green tea" + LARGE))
        ok(api.patch(url, path="/memories/large", insert={"insert_text": "and oolong"}))
    ok(bob.post(entries_of(), path="/memories/small", contents="no tea for bob"))
    ok(ann.post(entries_of(), path="/memories/deleted", contents="cold tea" + LARGE))
    ok(ann.patch(entries_of(), path="/memories/deleted", insert={"insert_text": "with lemon"}))
    ok(ann.delete(entries_of(), path="/memories/deleted"))
    soon = from_ms(rig.clock() + 3_600_000).isoformat()
    ok(ann.post(entries_of(), path="/memories/fleeting", contents="iced tea" + LARGE, expire_time=soon))
    conversations = {}
    for api, name in ((ann, "chat"), (brief, "brief chat")):
        items = [message("first"), message("large", LARGE), message("last")]
        conversations[name] = ok(api.post(CONVERSATIONS, external_id=name, items=items, metadata={"to": "do"}))["id"]
    rig.drain()

    # The rest stays pending, so that searches and the worker find a backlog on top of a segment.
    ok(ann.patch(entries_of(), path="/memories/small", insert={"insert_text": "mint tea"}))
    for api, content in ((ann, "hello"), (ann, "long" + LARGE), (brief, "hello")):
        ok(api.post(BLOCKS, conversationId="7", blockId="agent", blockName="Agent", role="user", content=content))
    # More than one transaction can delete.
    for number in range(RECORDS_PER_DELETE + 2):
        ok(bob.post(BLOCKS, conversationId=str(number), blockId="many", role="user", content="hi"))
    return Names(tokens, conversations)
