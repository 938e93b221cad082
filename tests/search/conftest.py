import pytest


@pytest.fixture
def small_segments(monkeypatch):
    """Shrinks the limits, so that a few dozen entries make blocks, layers, chunked heads, groups and merge jobs."""
    for name, value in {
        "index.codec.BLOCK_BYTES": 300,
        "index.codec.INLINE_BYTES": 600,
        "index.indexer.BATCH_PATHS": 12,
        "index.indexer.QUICK_MERGE_WEIGHT": 700,
        "index.manifest.MAX_MERGE_WEIGHT": 3000,
        "ranking.matches._GROUP_POSTINGS": 30,
        "snapshot.BATCH_PATHS": 12,
        "snapshot._LAYER_DOCUMENTS": (30, 8),
    }.items():
        monkeypatch.setattr(f"memhold.search.{name}", value)
