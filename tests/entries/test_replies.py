"""Replies about entries are written as plain data. The models that the client and the docs use must say the same."""

import pytest

from memhold.api.databricks.entry_models import Entry, EntryPage, SearchResults, VersionPage
from tests.support.api import ENTRIES, ok


@pytest.mark.parametrize("expire_time", [None, "2999-01-01T00:00:00Z", "2999-01-01T00:00:00.120+02:00"])
def test_a_model_would_write_each_reply_the_same(api, expire_time):
    for path in ("/memories/a", "/memories/a", "/memories/é"):
        api.save(path, 'walrus "🦭"\n', description="a note", expire_time=expire_time, overwrite=True)
    api.save("/memories/walrus")
    for model, reply in [
        (Entry, api.get(f"{ENTRIES}:get", scope="ann", path="/memories/a")),
        (EntryPage, api.get(ENTRIES, scope="ann", page_size=2)),
        (EntryPage, api.get(ENTRIES, scope="ann", view="full")),
        (VersionPage, api.get(f"{ENTRIES}:history", scope="ann", path="/memories/a")),
        (SearchResults, api.post(f"{ENTRIES}:search", scope="ann", query="walrus")),
    ]:
        assert ok(reply) == model.model_validate_json(reply.content).model_dump(mode="json", exclude_none=True)
