import os

from playwright.sync_api import expect

from memhold.api.examples import BODIES
from tests.support.api import STORES, Api, ok, refused
from tests.support.browser import run_chromium, watched_page


def test_authorize_and_try_it_out_work_without_another_host(server):
    name = f"s{os.urandom(6).hex()}"
    with run_chromium() as browser, watched_page(browser, server.url) as page:
        page.goto("/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        bearer = page.locator(".auth-container", has_text="Bearer")
        bearer.get_by_role("textbox").fill(server.token)
        bearer.get_by_role("button", name="Apply credentials").click()
        bearer.get_by_role("button", name="Close").click()

        operation = page.locator("#operations-stores-create_store")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        body = operation.locator("textarea")
        body.fill(body.input_value().replace("agent_memory", name))
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")

    api = Api.at(server.url)
    with api.http:
        store = ok(api.get(f"{STORES}/main.default.{name}"))
    assert (store["owner"], store["history_days"], store.get("conversation_ttl_seconds")) == ("admin", 30, None)


def test_example_bodies_succeed_in_order(api):
    operations = {
        operation["operationId"]: (method, path, operation)
        for path, methods in ok(api.get("/openapi.json"))["paths"].items()
        for method, operation in methods.items()
    }
    store = "main.default.agent_memory"
    parts = {"full_name": store, "securable_type": "memory_store", "name": store}
    for name in BODIES:
        method, path, operation = operations[name]
        example = operation["requestBody"]["content"]["application/json"]["example"]
        reply = ok(api.request(method, path.format(**parts), json=example))
        if name == "create_conversation":
            parts["conversation_id"] = reply["id"]


def test_only_swagger_uis_own_files_are_served(api):
    refused(api.get("/docs/__init__.py"), 404)
