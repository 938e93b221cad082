"""Filling a scope with every kind of data, all of it holding one word."""

from urllib.parse import quote

from tests.support.api import STORE_NAME, STORES, ok

PADDING = " " * 5000


def bound(api, scope, store=STORE_NAME):
    return api.with_headers({"X-Memory-Store": store, "X-Memory-Scope": quote(scope)})


def seed(api, scope, word, store=STORE_NAME, entries=150):
    """Return the id of the scope's conversation."""
    api, url = bound(api, scope, store), f"{STORES}/{store}/entries"
    batch = [
        {"path": f"/memories/{word}/{number}", "description": word, "contents": f"{word} note {number}"}
        for number in range(entries)
    ]
    for start in range(0, entries, 40):
        ok(api.post(f"{url}:batchCreate", entries=batch[start : start + 40]))
    keyed = api.with_headers({"Idempotency-Key": word})
    ok(keyed.patch(url, path=f"/memories/{word}/0", replace_all={"contents": word + PADDING}))
    ok(api.patch(url, path=f"/memories/{word}/0", insert={"insert_text": word}))
    items = [{"role": "user", "content": word}, {"role": "user", "content": word + PADDING * 100, "id": word}]
    conversation = ok(api.post("/v1/conversations", metadata={word: word}, external_id=word))["id"]
    ok(keyed.post(f"/v1/conversations/{conversation}/items", items=items))
    for content in (word, word + PADDING * 20):
        ok(
            api.post(
                "/api/memory",
                workflowId=word,
                conversationId=word,
                blockId=word,
                blockName=word,
                role="user",
                content=content,
            )
        )
    return conversation


def everything(api, scope, word, conversation, store=STORE_NAME):
    """Return what each kind of read answers."""
    api, url = bound(api, scope, store), f"{STORES}/{store}/entries"
    responses = [
        api.get(url, view="full"),
        api.get(f"{url}:history", path=f"/memories/{word}/0"),
        api.post(f"{url}:search", query=word),
        api.get("/v1/conversations"),
        api.get(f"/v1/conversations/{conversation}"),
        api.get(f"/v1/conversations/{conversation}/items"),
        api.get("/api/memory", workflowId=word),
    ]
    return [response.text for response in responses]
