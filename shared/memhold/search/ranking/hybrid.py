"""Blends keyword scores with closeness of meaning."""

from collections.abc import Sequence

import numpy as np

from memhold.search.arrays import Array
from memhold.search.embedding.vectors import VECTOR_LENGTH
from memhold.search.ranking.corpus import Corpus

MEANING_WEIGHT = 0.3
# A best cosine that is less than this above unrelated is not scaled up to count in full.
CLEAR_MARGIN = 0.2
_ROWS_PER_STEP = 512  # as float32, a step stays in the CPU's cache


def cosines(corpus: Corpus, query: Array, sources: Sequence[tuple[Array, Array]]) -> Array:
    """Each entry's cosine with the query. Exactly 0 where an entry has no vector."""
    found = np.zeros(len(corpus) + 1, np.float32)
    for vectors, positions in sources:
        for start in range(0, len(vectors), _ROWS_PER_STEP):
            step = slice(start, start + _ROWS_PER_STEP)
            found[positions[step]] = np.vecdot(vectors[step].astype(np.float32), query)
    return found[:-1] / VECTOR_LENGTH


def blend(corpus: Corpus, keyword: Array, cosine: Array, unrelated: float) -> Array:
    """A weighted sum of both, each scaled to its best. An entry with no vector is ranked on its words alone."""
    words = keyword / (keyword.max() or 1)
    meaning = np.maximum(cosine - unrelated, 0)
    if corpus.context:
        related = meaning.nonzero()[0]
        [meaning] = corpus.context.spread(meaning[related], related)
    meaning = np.where(cosine == 0, words, meaning / max(meaning.max(), CLEAR_MARGIN))
    blended: Array = (1 - MEANING_WEIGHT) * words + MEANING_WEIGHT * meaning
    return blended


def relevance(cosine: Array, unrelated: float) -> float:
    """How far the closest entry is on the way from unrelated to the same."""
    return max(float(cosine.max()) - unrelated, 0) / (1 - unrelated)
