import re

import pytest
from starlette.testclient import TestClient

from memhold.api.families import endpoints
from memhold.api.http.app import create_app
from memhold.runtime.wiring import Services
from tests.support.api import refused


@pytest.fixture
def http(backend):
    with TestClient(create_app(Services(backend), endpoints("stores"))) as http:
        yield http


@pytest.mark.parametrize("path", ["/console", "/console/"])
def test_stores_function_serves_the_page_and_its_files_without_a_token(http, path):
    page = http.get(path)
    assert page.headers["cache-control"] == "no-store"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    files = [http.get(url) for url in re.findall(r'(?:href|src)="(.*?)"', page.text)]
    assert {file.headers["content-type"].partition(";")[0] for file in files} == {
        "image/svg+xml",
        "text/css",
        "text/javascript",
    }
    assert all("immutable" in file.headers["cache-control"] for file in files)


def test_nothing_else_is_served(http):
    folder = re.search(r'src="(.*)/app.js"', http.get("/console").text)[1]
    for url in (f"{folder}/..%2Froutes.py", f"{folder}/index.html", "/console/earlier-release/app.js"):
        refused(http.get(url), 404)
