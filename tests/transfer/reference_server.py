"""A server with the read routes of Databricks' memory API, and none of Memhold's additions.

It takes no parameter that the API's documentation lacks, has small pages, and leaves out empty fields.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "the-source-token"
STORE_NAME = "legacy.default.memory"
_UC = "/api/2.1/unity-catalog/"
_PAGE = 2


class Reference:
    """`entries` is by scope and path, and `conversations` by id. `throttled` requests get a 429 first."""

    def __init__(self):
        self.entries, self.conversations, self.tokens_seen, self.throttled = {}, {}, set(), 0

    def answer(self, path, query):
        match path.removeprefix(_UC).split("/"), sorted(query):
            case ["memory-stores", name], [] if name == STORE_NAME:
                return {"full_name": name, "description": "From before", "owner": "someone", "created_at": 1}
            case ["memory-stores", _, "entries"], ["scope"] | ["page_token", "scope"]:
                paths, start = list(self.entries.get(query["scope"], ())), int(query.get("page_token", 0))
                page = {"entries": [{"path": path} for path in paths[start : start + _PAGE]]} if paths else {}
                return page | ({"next_page_token": str(start + _PAGE)} if paths[start + _PAGE :] else {})
            case ["memory-stores", _, "entries:get"], ["path", "scope"]:
                found = self.entries[query["scope"]][query["path"]]
                return found and query | found
            case ["conversations", name], [] if name in self.conversations:
                metadata = self.conversations[name].get("metadata")
                return {"id": name, "object": "conversation", "created_at": 1_750_000_000, "metadata": metadata}
            case ["conversations", name, "items"], ["limit", "order"] | ["after", "limit", "order"]:
                items = self.conversations[name]["items"][:: 1 if query["order"] == "asc" else -1]
                start = [item["id"] for item in items].index(query["after"]) + 1 if "after" in query else 0
                return {"object": "list", "data": items[start : start + _PAGE], "has_more": len(items) > start + _PAGE}
        return None


@contextmanager
def serving(reference):
    """Yield the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            reference.tokens_seen.add(self.headers["Authorization"])
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                status, body = 401, {"error_code": "UNAUTHENTICATED", "message": "bad token"}
            elif reference.throttled:
                reference.throttled -= 1
                status, body = 429, {"error_code": "REQUEST_LIMIT_EXCEEDED", "message": "slow down"}
            elif (body := reference.answer(url.path, dict(parse_qsl(url.query)))) is None:
                status, body = 404, {"error_code": "NOT_FOUND", "message": "not found"}
            else:
                status = 200
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
