"""Putting data behind the console, and the steps that its tests share."""

from urllib.parse import quote, urlencode

from tests.support.api import STORES, UC, ok


class Data:
    def __init__(self, api, store):
        self.api = api
        self.store = store
        self.entries = f"{STORES}/{store}/entries"

    def save(self, scope, path, contents, **fields):
        return ok(self.api.post(self.entries, scope=scope, path=path, contents=contents, overwrite=True, **fields))

    def read(self, scope, path):
        return ok(self.api.get(f"{self.entries}:get", scope=scope, path=path))

    def scopes(self):
        return [found["scope"] for found in ok(self.api.get(f"{STORES}/{self.store}/scopes"))["scopes"]]

    def converse(self, scope, items, **fields):
        conversation = ok(self._bound(scope).post(f"{UC}/conversations", **fields))["id"]
        for start in range(0, len(items), 40):
            ok(self.api.post(f"{UC}/conversations/{conversation}/items", items=items[start : start + 40]))
        return conversation

    def add_block_message(self, scope, **fields):
        ok(self._bound(scope).post("/api/memory", **fields))

    def _bound(self, scope):
        return self.api.with_headers({"X-Memory-Store": self.store, "X-Memory-Scope": quote(scope, safe="")})


def sign_in(page, token, **place):
    page.goto(f"/console#{urlencode(place)}")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
