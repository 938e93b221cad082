import re
import sys

import pytest

from tests.support.markdown import run_page
from tests.support.processes import ROOT, run_server
from tests.support.scripted_model import scripted_model


def test_the_readme_runs_as_printed(tmp_path):
    with (
        run_server(tmp_path, environment={"MEMHOLD_ADMIN_TOKEN": ""}) as server,
        scripted_model("Noted.", "An apple.") as model,
    ):
        (tmp_path / ".memhold").symlink_to(server.data)
        (tmp_path / ".venv").symlink_to(sys.prefix)
        environment = model.environment | {"HOME": str(tmp_path)}
        run_page("README.md", tmp_path, environment=environment, replace={"http://127.0.0.1:8787": server.url})
    context, _ = model.requests[-1]["input"]
    assert re.search(r"^> \d{4}-\d\d-\d\d user: I am allergic to peanuts\.$", context["content"], re.MULTILINE)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], path
