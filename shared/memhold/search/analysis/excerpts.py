"""Picks the passage of a long text that answers a query best."""

import math
import re
from collections import Counter
from functools import lru_cache

from memhold.search.analysis.query import PREFIX_LENGTHS, Query
from memhold.search.analysis.terms import text_terms

# Bounded, so that a script without spaces has places too.
_CHUNK = re.compile(r"\S{1,40}")
_SENTENCE_START = re.compile(r"[.!?]\s+|[。！？\n]")
_WORD_START = re.compile(r"\s+")
_LAST_WORD = re.compile(r"\s\S{0,40}$")


def excerpt(text: str, query: Query, size: int) -> str:
    """Return at most `size` characters, as they stand in the text. With no word of the query, that is its opening."""
    if len(text) <= size:
        return text
    first, last = _best_span(text, query, size)
    earliest = max(min(first - (size - (last - first)) // 2, len(text) - size), 0)
    edge = _SENTENCE_START.search(text, earliest, first) or _WORD_START.search(text, earliest, first)
    start = edge.end() if earliest and edge else earliest
    cut = _LAST_WORD.search(text, last, start + size) if start + size < len(text) else None
    return text[start : cut.start() if cut else start + size].strip()


def _best_span(text: str, query: Query, size: int) -> tuple[int, int]:
    """Where the most of the query's words stand together. A word that is all over the text counts for less."""
    wanted = {_root(word.term): weight for word, weight in query.weights.items()}
    roots = {chunk: _roots(chunk).intersection(wanted) for chunk in set(_CHUNK.findall(text))}
    places = [(found, root) for found in _CHUNK.finditer(text) for root in roots[found[0]]]
    worth = {root: wanted[root] / math.log(2 + n) for root, n in Counter(root for _, root in places).items()}
    inside: Counter[str] = Counter()
    best, span, total, oldest = 0.0, (0, 0), 0.0, 0
    for number, (found, root) in enumerate(places):
        total += 0 if inside[root] else worth[root]
        inside[root] += 1
        # A word that the span holds again further on need not lengthen it.
        while oldest < number and (found.end() - places[oldest][0].start() > size or inside[places[oldest][1]] > 1):
            inside[left := places[oldest][1]] -= 1
            total -= 0 if inside[left] else worth[left]
            oldest += 1
        if total > best + 1e-6:
            best, span = total, (places[oldest][0].start(), found.end())
    return span


@lru_cache(maxsize=20_000)
def _roots(chunk: str) -> frozenset[str]:
    return frozenset(map(_root, text_terms(chunk)))


def _root(term: str) -> str:
    stem = term.partition(" ")[0]
    return stem[: PREFIX_LENGTHS[0]] if stem.isalpha() else stem
