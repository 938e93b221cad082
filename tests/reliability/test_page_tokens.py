"""A damaged, borrowed or forged page token gets a 400 or a page of the caller's own listing, and never a 500."""

import base64

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memhold.wire.paging import PageTokens
from tests.reliability.contents import BLOCKS, CONVERSATIONS
from tests.reliability.depth import depth
from tests.support.api import ENTRIES, STORE, STORE_NAME, STORES, TOKENS, UC, ok
from tests.support.seeding import bound

SEEDED = settings(
    derandomize=True, max_examples=depth(quick=40, long=1500), deadline=None, suppress_health_check=list(HealthCheck)
)

# Each listing's URL, its token's field, and its other fields.
LISTINGS = {
    "stores": (STORES, "page_token", {"catalog_name": "main", "schema_name": "default", "max_results": 1}),
    "all stores": ("/api/memhold/v1/stores", "page_token", {"max_results": 1}),
    "scopes": (f"{STORE}/scopes", "page_token", {"page_size": 1}),
    "tokens": (TOKENS, "page_token", {"page_size": 1}),
    "a principal's tokens": (TOKENS, "page_token", {"page_size": 1, "principal": "app"}),
    "grants": (f"{UC}/permissions/memory_store/{STORE_NAME}", "page_token", {"max_results": 1}),
    "entries": (ENTRIES, "page_token", {"scope": "ann", "page_size": 1, "view": "full"}),
    "a folder": (ENTRIES, "page_token", {"scope": "ann", "page_size": 1, "path_prefix": "/mem"}),
    "versions": (f"{ENTRIES}:history", "page_token", {"scope": "ann", "path": "/memories/large", "page_size": 1}),
    "records": (BLOCKS, "pageToken", {}),
    "named records": (BLOCKS, "pageToken", {"blockName": "Agent", "lastMessages": 1}),
    "workflows": (f"{BLOCKS}/workflows", "pageToken", {}),
}
WITH_A_SECOND_PAGE = [name for name, (_, field, _) in LISTINGS.items() if field == "page_token"]

# The pieces that real positions are made of, so that a forged one gets past the first checks.
_PIECES = ["/memories/", "main.default.", "app", "7", "agent", "\x1f", "#", "0", "-1", "9" * 30, "²", "\x00", "é" * 510]
positions = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), min_size=1, max_size=9).map("".join)


@pytest.fixture
def admin(world):
    with world.process() as rig:
        rig.api.grant("joe", "MANAGE")
        yield rig.api


def page(admin, name, token=""):
    url, field, fields = LISTINGS[name]
    return (bound(admin, "ann") if url.startswith(BLOCKS) else admin).get(url, **fields, **{field: token})


@pytest.mark.parametrize("name", LISTINGS)
def test_only_a_listings_own_token_is_accepted(admin, name):
    real = {other: ok(page(admin, other))["next_page_token"] for other in WITH_A_SECOND_PAGE}
    for other, token in real.items():
        assert page(admin, name, token).status_code == (200 if other == name else 400), other

    @SEEDED
    @given(st.sampled_from(list(real.values())), st.integers(0, 80), st.integers(0, 80), st.text(max_size=4))
    def damaged(token, start, cut, inserted):
        if (changed := token[:start] + inserted + token[start + cut :]) not in ("", *real.values()):
            assert page(admin, name, changed).status_code == 400

    damaged()


@pytest.mark.parametrize("name", LISTINGS)
def test_forged_token_stays_inside_its_listing(admin, name, monkeypatch):
    # The check holds no secret, so anybody can pass it.
    monkeypatch.setattr(PageTokens, "_check", lambda listing, cursor: bytes(12))

    @SEEDED
    @given(positions)
    def forged(position):
        reply = page(admin, name, base64.urlsafe_b64encode(bytes(12) + position.encode()).decode().rstrip("="))
        assert reply.status_code in (200, 400), reply.text
        assert "for bob" not in reply.text
        assert "many" not in reply.text

    forged()


def test_any_after_of_a_conversation_listing_is_a_page_or_a_404(admin, world):
    urls = [CONVERSATIONS, f"{CONVERSATIONS}/{world.names.conversations['chat']}/items"]

    @SEEDED
    @given(st.sampled_from(urls), st.sampled_from(["asc", "desc"]), positions | st.text("az_-", max_size=300))
    def listed(url, order, after):
        assert bound(admin, "ann").get(url, order=order, after=after).status_code in (200, 404)

    listed()
