"""What the docs say about the code is true."""

import json
import re
import tomllib

from memhold.api.examples import BODIES
from memhold.api.families import endpoints
from memhold.api.http.openapi import openapi_document
from tests.support.processes import ROOT

PACKAGE = ROOT / "shared/memhold"


def test_only_keys_modules_and_the_table_make_keys():
    making = re.compile(r"\bKey\(|sharded_key\(|space\.(id\b|partition\()")
    files = [
        file
        for file in PACKAGE.rglob("*.py")
        if file.name not in ("keys.py", "space.py") and file.parent.name != "table"
    ]
    assert [file.name for file in files if making.search(file.read_text(encoding="utf-8"))] == []


def test_openapi_file_has_not_drifted():
    stored = json.loads((ROOT / "docs/openapi.json").read_text())
    assert stored == openapi_document(endpoints(), BODIES), "check the change, then run `make openapi`"


def test_each_route_gets_the_service_that_its_annotation_names(rig):
    given = {"request", "body", "caller", "headers"}
    for endpoint in endpoints():
        for name, kind in endpoint.hints.items():
            if name not in {*given, *endpoint.from_request} and not hasattr(kind, "__metadata__"):
                assert isinstance(getattr(rig.services, name), getattr(kind, "__origin__", kind))


def test_both_distributions_ask_for_the_same_versions():
    whole, client = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"] for folder in (".", "shared")
    )
    assert set(client["dependencies"]) <= set(whole["dependencies"])
    assert client["optional-dependencies"].items() <= whole["optional-dependencies"].items()
