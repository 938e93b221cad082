"""Two server processes on one table. Each test first makes the second one cache what the first then takes away."""

import pytest

from tests.support.api import STORES, TOKENS, UC, Api, ok, refused
from tests.support.processes import dynamodb_environment, run_server

READ = "READ_MEMORY_STORE"


@pytest.fixture(scope="module")
def servers(tmp_path_factory, ministack):
    options, environment = ("--dynamodb", "--create-tables"), dynamodb_environment(ministack)
    with (
        run_server(tmp_path_factory.mktemp("first"), *options, environment=environment) as first,
        run_server(tmp_path_factory.mktemp("second"), *options, environment=environment) as second,
    ):
        yield Api.at(first.url), Api.at(second.url)


class Case:
    def __init__(self, servers, name):
        self.first, second = servers
        self.principal, self.name = name, f"main.default.{name}"
        self.store = f"{STORES}/{self.name}"
        self.first.create_store(self.name)
        self.first.grant(name, READ, "WRITE_MEMORY_STORE", on=f"memory_store/{self.name}")
        self.token = ok(self.first.post(TOKENS, principal=name))
        self.second = second.using(self.token["token"])
        ok(self.first.post(f"{self.store}/entries", scope="ann", path="/memories/a"))
        ok(self.read())

    def read(self):
        return self.second.get(f"{self.store}/entries:get", scope="ann", path="/memories/a")


@pytest.fixture
def case(servers, request):
    return Case(servers, request.node.name)


def test_revoked_token_is_refused_by_the_other(case):
    ok(case.first.delete(f"{TOKENS}/{case.token['token_id']}"))
    refused(case.read(), 401)


def test_revoked_principal_is_refused_by_the_other(case):
    ok(case.first.delete(TOKENS, principal=case.principal))
    refused(case.read(), 401)


def test_revoked_grant_is_refused_by_the_other(case):
    changes = [{"principal": case.principal, "remove": [READ]}]
    ok(case.first.patch(f"{UC}/permissions/memory_store/{case.name}", changes=changes))
    refused(case.read(), 403)


def test_deleted_store_is_gone_from_the_other(case):
    ok(case.first.delete(case.store))
    assert "memory store" in refused(case.read(), 404)["message"]
    refused(case.second.post(f"{case.store}/entries", scope="ann", path="/memories/b"), 404)


def test_erased_scope_is_gone_from_the_other_and_its_next_write_is_kept(case):
    ok(case.first.delete(f"{case.store}/scopes", scope="ann"))
    refused(case.read(), 404)
    ok(case.second.post(f"{case.store}/entries", scope="ann", path="/memories/b"))
    listed = ok(case.first.get(f"{case.store}/entries", scope="ann"))["entries"]
    assert [entry["path"] for entry in listed] == ["/memories/b"]
