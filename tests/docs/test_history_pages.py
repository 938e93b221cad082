import pytest

from tests.support.markdown import run_page


@pytest.mark.parametrize("page", ["docs/conversations.md", "docs/block-memory.md"])
def test_the_page_runs_and_prints_what_it_shows(server, store_name, tmp_path, page):
    environment = {"MEMHOLD_URL": server.url, "MEMHOLD_TOKEN": server.token}
    run_page(page, tmp_path, environment=environment, replace={"main.default.agent_memory": store_name})
