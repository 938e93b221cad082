import pytest

from tests.console.operator import Data, sign_in
from tests.support.api import Api
from tests.support.browser import run_chromium, watched_page


# Not for the session: while Playwright runs, its event loop keeps other tests from starting theirs.
@pytest.fixture(scope="module")
def browser():
    with run_chromium() as browser:
        yield browser


@pytest.fixture
def data(server, store_name):
    api = Api.at(server.url)
    with api.http:
        yield Data(api, store_name)


@pytest.fixture
def page(browser, server):
    with watched_page(browser, server.url) as page:
        yield page


@pytest.fixture
def visit(page, server, store_name):
    """Sign in as the admin at a place in the test's store."""
    return lambda token=server.token, **place: sign_in(page, token, store=store_name, **place)
