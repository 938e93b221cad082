"""A thin way to call the HTTP API, in process or over a socket."""

import httpx

from tests.support.processes import ADMIN_TOKEN

UC = "/api/2.1/unity-catalog"
STORES = f"{UC}/memory-stores"
STORE_NAME = "main.default.notes"
STORE = f"{STORES}/{STORE_NAME}"
ENTRIES = f"{STORE}/entries"
TOKENS = "/api/memhold/v1/tokens"


class Api:
    """Keyword arguments are the query of a GET or DELETE, and the body of a POST or PATCH."""

    def __init__(self, http, token=ADMIN_TOKEN, headers=None):
        self.http = http
        self.headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})

    @classmethod
    def at(cls, url, token=ADMIN_TOKEN):
        return cls(httpx.Client(base_url=url, timeout=60), token)

    def using(self, token):
        return Api(self.http, token)

    def with_headers(self, headers):
        return Api(self.http, None, self.headers | headers)

    def request(self, method, url, /, **options):
        return self.http.request(method, url, headers=self.headers, **options)

    def get(self, url, /, **query):
        return self.request("GET", url, params=query or None)

    def delete(self, url, /, **query):
        return self.request("DELETE", url, params=query or None)

    def post(self, url, /, **body):
        return self.request("POST", url, json=body)

    def patch(self, url, /, **body):
        return self.request("PATCH", url, json=body)

    def create_store(self, full_name=STORE_NAME, **settings):
        catalog, schema, name = full_name.split(".")
        return ok(self.post(STORES, catalog_name=catalog, schema_name=schema, name=name, **settings))

    def save(self, path, contents="", scope="ann", **fields):
        return ok(self.post(ENTRIES, scope=scope, path=path, contents=contents, **fields))

    def read(self, path, scope="ann"):
        return ok(self.get(f"{ENTRIES}:get", scope=scope, path=path))

    def paths(self, scope="ann", **query):
        return [entry["path"] for entry in ok(self.get(ENTRIES, scope=scope, **query))["entries"]]

    def mint(self, **fields):
        """Return an `Api` that uses a new token."""
        return self.using(ok(self.post(TOKENS, **fields))["token"])

    def grant(self, principal, *privileges, on=f"memory_store/{STORE_NAME}"):
        return ok(self.patch(f"{UC}/permissions/{on}", changes=[{"principal": principal, "add": privileges}]))


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response, status=400, param=None):
    """Check for the contract's flat error, and return it."""
    assert response.status_code == status, response.text
    error = response.json()
    assert set(error) == {"error_code", "message", "type", "code", "param"}
    if param:
        assert error["param"] == param, error
    return error
