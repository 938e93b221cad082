"""Shorthands for conversations and block memory."""

from tests.support.api import STORE_NAME, ok
from tests.support.seeding import bound

CONVERSATIONS = "/v1/conversations"
MEMORY = "/api/memory"


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def texts_of(items):
    return [item["content"][0]["text"] for item in items]


class Chat:
    """A new conversation."""

    def __init__(self, api, scope="ann", store=STORE_NAME, **fields):
        self.api = api
        self.created = ok(bound(api, scope, store).post(CONVERSATIONS, **fields))
        self.id = self.created["id"]
        self.url = f"{CONVERSATIONS}/{self.id}"
        self.items_url = f"{self.url}/items"

    def append(self, *items):
        return ok(self.api.post(self.items_url, items=items))["data"]

    def say(self, *texts):
        """Return the new items' ids."""
        return [item["id"] for item in self.append(*said(*texts))]

    def page(self, **query):
        return ok(self.api.get(self.items_url, **query))

    def texts(self, order="asc", limit=100):
        pages = [self.page(order=order, limit=limit)]
        while pages[-1]["has_more"]:
            pages.append(self.page(order=order, limit=limit, after=pages[-1]["last_id"]))
        return [text for page in pages for text in texts_of(page["data"])]


def add(api, conversation, content="hello", role="user", **fields):
    """Return the record."""
    [record] = ok(api.post(MEMORY, conversationId=conversation, role=role, content=content, **fields))["memories"]
    return record


def memory_pages(api, **query):
    pages = [ok(api.get(MEMORY, **query))]
    while token := pages[-1].get("nextPageToken"):
        pages.append(ok(api.get(MEMORY, **query, pageToken=token)))
    return pages


def records(api, **query):
    return [record for page in memory_pages(api, **query) for record in page["memories"]]


def pairs(api, **query):
    return sorted((record["conversationId"], record["blockId"]) for record in records(api, **query))


def contents(api, **query):
    return [message["content"] for record in records(api, **query) for message in record["data"]]


def failed(response, status=400):
    """Check for Sim's form of an error, and return its text."""
    assert response.status_code == status, response.text
    error = response.json()
    assert error == {"success": False, "error": error["message"], "message": error["error"]}
    return error["error"]
