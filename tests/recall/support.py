"""Chatting and recalling through the HTTP API."""

from tests.support.api import STORE_NAME, ok

NATIVE = f"/api/memhold/v1/stores/{STORE_NAME}"
CONVERSATIONS = "/v1/conversations"


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def start(api, *texts, scope="ann", **fields):
    """Return the id of a new conversation, in which the user has said these."""
    target = {"memory_store": {"name": STORE_NAME}, "scope": {"value": scope}}
    return ok(api.post(CONVERSATIONS, **target, items=list(map(user, texts)), **fields))["id"]


def append(api, conversation, *items, **fields):
    """Return the items' ids."""
    return [each["id"] for each in ok(api.post(f"{CONVERSATIONS}/{conversation}/items", items=items, **fields))["data"]]


def search(api, query, scope="ann", **fields):
    return ok(api.post(f"{NATIVE}/conversations:search", scope=scope, query=query, **fields))["results"]


def said(api, query, **fields):
    return sorted(result["excerpt"] for result in search(api, query, **fields))


def recall(api, query, scope="ann", **fields):
    return ok(api.post(f"{NATIVE}/recall", scope=scope, query=query, **fields))


def recalled(api, query, **fields):
    return [source["text"] for source in recall(api, query, **fields)["sources"]]
