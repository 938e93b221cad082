"""Everything that callers can read, as one flat dictionary with a key for each thing that must change as a whole."""

import json
import re

from tests.reliability.contents import BLOCKS, CONVERSATIONS, LARGE, SPOKEN, entries_of, native
from tests.support.api import STORES, TOKENS, UC, ok
from tests.support.seeding import bound

# The ids and secrets that the server draws at random: of conversations, stores, tokens, pages and logs.
_RANDOM = re.compile(
    r'conv_\w{48}|[0-9a-f-]{36}|[0-9a-f]{32}|mh_[\w-]{43}|(?<=_page_token":")[\w-]+|(?<="cursor":")[\w-]+'
)


def body(response):
    """Return the reply without its random parts. Scores are 32-bit sums, whose order depends on the segments."""
    text = _RANDOM.sub("<random>", response.text).replace(LARGE, "<large>")
    return json.loads(text, parse_float=lambda score: round(float(score), 3))


def look(admin, names):
    seen = {("token", token["comment"]): token for token in _read(admin.get(TOKENS))["tokens"]}
    for name, token in names.tokens.items():
        seen["token works", name] = admin.using(token["token"]).get("/api/2.0/preview/scim/v2/Me").status_code
    for name, conversation in names.conversations.items():
        seen["conversation is found", name] = admin.get(f"{CONVERSATIONS}/{conversation}").status_code
    for store in _read(admin.get("/api/memhold/v1/stores"))["memory_stores"]:
        name = store["full_name"]
        seen["store", name] = store
        seen["grants", name] = _read(admin.get(f"{UC}/permissions/memory_store/{name}"))
        for listed in ok(admin.get(f"{STORES}/{name}/scopes"))["scopes"]:
            for (kind, *key), value in _scope(bound(admin, listed["scope"], name), name):
                seen[kind, name, listed["scope"], *key] = value
    return seen


def differences(found, wanted):
    return {key: (found.get(key), wanted.get(key)) for key in {*found, *wanted} if found.get(key) != wanted.get(key)}


def message_key(found):
    """Tell apart the results of a search in conversations, or the sources of a `recall`."""
    return tuple(found.get(name) for name in ("scope", "path", "conversation_id", "item_id")) + (
        () if found.get("path") else (found.get("excerpt") or found["text"],)
    )


def _scope(api, store):
    entries = entries_of(store)
    for entry in _read(api.get(entries, view="full"))["entries"]:
        yield ("entry", entry["path"]), entry
        if entry["version"] > 1:
            yield ("history", entry["path"]), _read(api.get(f"{entries}:history", path=entry["path"]))
    for entry in _read(api.get(f"{entries}:trash", view="full"))["entries"]:
        yield ("deleted", entry["path"]), entry
    for result in _read(api.post(f"{entries}:search", query="tea"))["results"]:
        yield ("found", result["memory_entry"]["path"]), result
    for kind, only in (("heard", None), ("heard with metadata", {"metadata.to": "do"})):
        search = api.post(native("conversations:search", store), query=SPOKEN, top_k=50, filter=only)
        for result in _read(search)["results"]:
            yield (kind, *message_key(result)), result["event_time"]
    listing = api.get(CONVERSATIONS)
    for conversation, shown in zip(ok(listing)["data"], body(listing)["data"], strict=True):
        items = _read(api.get(f"{CONVERSATIONS}/{conversation['id']}/items", order="asc"))
        yield ("conversation", conversation["external_id"]), (shown, items)
    for record in _read(api.get(BLOCKS, timestamps=True))["memories"]:
        yield ("record", record["key"]), record


def _read(response):
    ok(response)
    return body(response)
