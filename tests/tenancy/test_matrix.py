"""Every route, under every prefix, against every kind of caller."""

import re

import pytest

from memhold.api.families import endpoints
from memhold.storage.table.base import Key, Row
from tests.support.api import ENTRIES, STORE_NAME, TOKENS, ok
from tests.support.rig import every_row
from tests.support.seeding import bound
from tests.tenancy.matrix import CREATE, MANAGE, MATRIX, READ, USE_SCHEMA, WRITE, Reach

EVERYTHING = {READ, WRITE, MANAGE, CREATE, USE_SCHEMA, "USE_CATALOG"}
OTHER_STORE = "main.default.other"
STORED_TEXT = "uokka"
BINDINGS = {
    "read-only": {"read_only": True},
    "own scope": {"memory_store": STORE_NAME, "scope": "ann"},
    "another store": {"memory_store": OTHER_STORE},
    "another scope": {"scope": "bob"},
}
# MCP's GET and DELETE are refused by its SDK, whoever asks: the rows apply to POST.
ROUTES = [route for route in endpoints() if route.path != "/mcp" or route.method == "POST"]
CASES = [(route, row) for route in ROUTES for row in MATRIX.get(route.function.__name__, [])]


class World:
    """A store with something of every kind in the scope `ann`, put back as it was for each caller."""

    def __init__(self, rig):
        self.rig, self.admin = rig, rig.api
        self.admin.create_store()
        self.admin.create_store(OTHER_STORE)
        ann = bound(self.admin, "ann")
        ann.save("/memories/a", "quokka", description="quokka")
        ann.save("/memories/deleted", "quokka", description="quokka")
        ok(ann.delete(ENTRIES, path="/memories/deleted"))
        message = {"role": "user", "content": "quokka"}
        chat = {"external_id": "known", "metadata": {"k": "quokka"}, "items": [message | {"id": "msg_1"}]}
        ok(ann.post("/api/memory", conversationId="c", blockName="quokka", **message))
        digest, name = re.search(r"/console/(\w+)/([\w.]+)", self.admin.get("/console").text).groups()
        self.parts = {
            "full_name": STORE_NAME,
            "conversation_id": ok(ann.post("/v1/conversations", **chat))["id"],
            "item_id": "msg_1",
            "securable_type": "memory_store",
            "token_id": ok(self.admin.post(TOKENS, principal="app"))["token_id"],
            "digest": digest,
        }
        self.console_file = name
        self.saved = [rig.backend.table.get(Key(pk, sk)) for pk, sk, _ in every_row(rig.backend.table)]

    def caller(self, privileges, **binding):
        table = self.rig.backend.table
        table.write_many(delete=[Key(pk, sk) for pk, sk, _ in every_row(table)])
        table.write_many(put=[Row(row.key, row.data, ttl=row.ttl) for row in self.saved])
        self.admin.grant("app", *privileges, on="catalog/main")
        return self.admin.mint(principal="app", **binding)

    def call(self, api, route, row):
        """Return the status and the reply. A call that is refused must change nothing."""
        url = route.path.format(name=self.console_file if route.is_public else STORE_NAME, **self.parts)
        api = (bound(api, "ann") if row.by_headers else api).with_headers(
            {"Accept": "application/json, text/event-stream"}
        )
        before = self.rig.all_rows()
        response = getattr(api, route.method.lower())(url, **row.fields)
        status = response.status_code
        if route.path == "/mcp" and status == 200 and response.json()["result"].get("isError"):
            status = 403 if "needs" in response.text else 500
        if status != 200:
            assert self.rig.all_rows() == before
        return status, response.text


def status_for_privileges(row, held):
    return 200 if row.needs <= held else 403


def status_for_binding(route, row, binding):
    """The token's principal holds every privilege."""
    if row.reach in (Reach.PUBLIC, Reach.ANY_TOKEN):
        return 200
    if row.reach is Reach.CONVERSATION and binding in ("another store", "another scope"):
        return 404
    if row.reach is Reach.UNBOUND_TOKEN or binding == "another store":
        return 403
    if row.reach is Reach.SCOPE and binding == "another scope":
        return 403
    if route.function.__name__ == "erase_scope" and binding == "own scope":
        return 200
    return status_for_privileges(row, {READ} if binding == "read-only" else {READ, WRITE})


def test_every_route_has_a_row():
    assert {route.function.__name__ for route in endpoints()} == set(MATRIX)


@pytest.mark.parametrize(("route", "row"), CASES, ids=[f"{route.method} {route.path}" for route, _ in CASES])
def test_route_needs_exactly_its_privileges(rig, route, row):
    world = World(rig)
    for token in (None, "mh_wrong"):
        assert world.call(world.admin.using(token), route, row)[0] == (200 if row.reach is Reach.PUBLIC else 401)

    singles = [{privilege} for privilege in EVERYTHING]
    for held in [set(), *singles, row.needs, *(EVERYTHING - {need} for need in row.needs)]:
        status, reply = world.call(world.caller(held), route, row)
        assert status == status_for_privileges(row, held), (held, reply)
        assert READ in held or STORED_TEXT not in reply, held
    assert world.call(world.caller({"ALL_PRIVILEGES"}), route, row)[0] == 200

    for name, binding in BINDINGS.items():
        status, reply = world.call(world.caller(EVERYTHING, **binding), route, row)
        assert status == status_for_binding(route, row, name), (name, reply)
        assert not name.startswith("another") or not re.search(f'{STORED_TEXT}|"ann"', reply), name
    # A binding only ever narrows what the principal holds.
    if row.needs:
        assert world.call(world.caller(set(), **BINDINGS["own scope"]), route, row)[0] == 403
