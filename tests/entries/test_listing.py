import json

import pytest

from tests.support.api import ENTRIES, ok, refused

LAMBDA_REPLY_LIMIT = 6 * 1024 * 1024


def save_many(api, entries, scope="ann"):
    for start in range(0, len(entries), 40):
        ok(api.post(f"{ENTRIES}:batchCreate", scope=scope, entries=entries[start : start + 40]))


def pages(api, **query):
    token = ""
    while token is not None:
        response = api.get(ENTRIES, scope="ann", page_token=token, **query)
        assert len(json.dumps(response.text, ensure_ascii=False).encode()) < LAMBDA_REPLY_LIMIT
        yield ok(response)["entries"]
        token = response.json().get("next_page_token")


@pytest.mark.on_engines("sqlite", "ministack")
def test_list_pages_in_path_order_without_contents(api):
    paths = [f"/memories/{name}" for name in ("B", "a", "a b", "a/b", "é", "季")]
    save_many(api, [{"path": path, "contents": "x"} for path in reversed(paths)])
    found = list(pages(api, page_size=2))
    assert [[entry["path"] for entry in page] for page in found] == [paths[:2], paths[2:4], paths[4:]]
    assert all("contents" not in entry and entry["has_contents"] for page in found for entry in page)


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ("", ["a%", "ab/c", "b"]),
        ("/mem", ["a%", "ab/c", "b"]),
        ("/memories/a", ["a%", "ab/c"]),
        ("/memories/a%", ["a%"]),
        ("/memories/ab/", ["ab/c"]),
        ("/other/", []),
        ("a", []),
    ],
)
def test_path_prefix_is_a_plain_string_prefix(api, prefix, names):
    save_many(api, [{"path": f"/memories/{name}"} for name in ("a%", "ab/c", "b")])
    found = [entry["path"] for page in pages(api, path_prefix=prefix, page_size=1) for entry in page]
    assert found == [f"/memories/{name}" for name in names]


def test_page_holds_five_thousand_by_default_and_at_most(api):
    save_many(api, [{"path": f"/memories/{number:04}"} for number in range(5001)])
    for size in (0, 10**9):
        assert [len(page) for page in pages(api, page_size=size)] == [5000, 1]
    refused(api.get(ENTRIES, scope="ann", page_size=-1), param="page_size")


@pytest.mark.parametrize("character", ['"', "\x01", "季"])
def test_full_view_ends_its_page_under_lambdas_limit(api, character):
    contents = character * (262_144 // len(character.encode()))
    for number in range(25):
        api.save(f"/memories/{number:02}", contents)
    found = list(pages(api, view="full"))
    assert len(found) > 1
    assert [entry["contents"] for page in found for entry in page] == [contents] * 25


def test_page_token_is_valid_only_for_its_own_listing(api):
    for scope in ("ann", "bob"):
        save_many(api, [{"path": "/memories/a"}, {"path": "/memories/b"}], scope)
    token = ok(api.get(ENTRIES, scope="ann", page_size=1))["next_page_token"]
    assert api.paths(page_token=token) == ["/memories/b"]
    refused(api.get(ENTRIES, scope="bob", page_token=token), param="page_token")
    refused(api.get(ENTRIES, scope="ann", path_prefix="/memories/a", page_token=token), param="page_token")
    for damaged in (token[:-2], token + "A", "é", "%%%", "A"):
        refused(api.get(ENTRIES, scope="ann", page_token=damaged), param="page_token")


def test_listing_does_not_pay_for_large_contents(metered_rig):
    save_many(metered_rig.api, [{"path": f"/memories/{number}", "contents": "x" * 50_000} for number in range(40)])
    metered_rig.api.paths()
    metered_rig.usage.reset()
    assert len(metered_rig.api.paths()) == 40
    assert metered_rig.usage.read_units <= 4
