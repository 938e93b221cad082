"""Schemathesis makes requests from the OpenAPI document, valid and not. None gets a 5xx, or a reply off the schema."""

from functools import cache

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from memhold.api.examples import BODIES
from memhold.api.families import endpoints
from memhold.api.http.openapi import openapi_document
from tests.reliability.catalog import REQUESTS
from tests.reliability.depth import depth
from tests.support.api import STORE_NAME
from tests.support.processes import ADMIN_TOKEN

pytestmark = pytest.mark.slow

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
SEEDED = settings(
    derandomize=True,
    max_examples=depth(quick=8, long=200),
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
OPERATIONS = [(endpoint.method, endpoint.path) for endpoint in endpoints() if endpoint.documented]


@cache
def schema():
    return schemathesis.openapi.from_dict(openapi_document(endpoints(), BODIES))


def existing(names):
    """Random names meet only 400s and 404s, so most requests get these in their place."""
    in_path = {
        "full_name": STORE_NAME,
        "securable_type": "memory_store",
        "name": STORE_NAME,
        "conversation_id": names.conversations["chat"],
        "item_id": "large",
        "token_id": names.tokens["spare"]["token_id"],
    }
    fields = {"scope": "ann", "path": "/memories/large", "new_path": "/memories/new", "version": 1, "blockId": "agent"}
    return in_path, fields | {"catalog_name": "main", "schema_name": "default", "page_token": "", "pageToken": ""}


def aimed(case, names):
    in_path, fields = existing(names)
    case.path_parameters = {name: in_path[name] for name in case.path_parameters}
    case.headers = {"X-Memory-Store": STORE_NAME} | ({} if "scope" in case.path else {"X-Memory-Scope": "ann"})
    for sent in (case.query, case.body):
        if isinstance(sent, dict):
            sent.update({name: value for name, value in fields.items() if isinstance(sent.get(name), type(value))})
    return case


def send(api, case):
    request = case.as_transport_kwargs("http://testserver", {"X-API-Key": ADMIN_TOKEN})
    headers = {name: str(value).encode("latin-1") for name, value in request["headers"].items()}
    body = {"json": request["json"]} if "json" in request else {"content": request.get("data")}
    return api.http.request(case.method, request["url"], params=request["params"] or None, headers=headers, **body)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_request_gets_a_server_error_or_a_reply_off_the_schema(world, method, path):
    operation = schema()[path][method]
    cases = operation.as_strategy()
    if list(operation.iter_parameters()) or operation.body:
        cases |= operation.as_strategy(GenerationMode.NEGATIVE)

    with world.process() as rig:

        @SEEDED
        @given(cases, st.sampled_from([True, True, True, False]))
        def fuzz(case, aim):
            case.validate_response(send(rig.api, aimed(case, world.names) if aim else case), checks=CHECKS)

        fuzz()
        # Whatever was accepted must also pass through the worker, and be readable afterwards.
        rig.drain()
    world.look()


@pytest.mark.parametrize("name", REQUESTS)
def test_successful_reply_is_on_the_schema(world, name):
    """Random requests may never succeed on a route with strict rules."""
    reply = world.send(REQUESTS[name])
    path = reply.request.url.path.replace("/v1/conv", "/api/2.1/unity-catalog/conv")
    assert reply.status_code == 200
    operation = schema().find_operation_by_path(reply.request.method, path)
    operation.Case(path_parameters=existing(world.names)[0]).validate_response(reply, checks=CHECKS)
