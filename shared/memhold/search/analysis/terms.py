"""The terms that the index stores for a piece of text.

A term is a word's stem, followed by a space and its spelling where the two differ: `paint painted`. Terms are kept
sorted, so one stored term answers for the exact word, for its stem and for every prefix of the stem.
"""

import re
from functools import lru_cache
from itertools import chain, pairwise

from memhold.search.analysis.words import TOKEN, grams, normalise, split_name, stem

# For each script without spaces, the length of the character groups that stand in for its words.
GRAM_SIZES = {"han": 2, "thai": 3}
_LONGEST_CACHED_CHUNK = 24
_VIETNAMESE = re.compile("[\u1ea0-\u1ef9ơưđ]")
_SYLLABLE = re.compile(r"[^\W\d_]{1,7}(?!\w)")


def text_terms(text: str) -> list[str]:
    text = normalise(text)
    chunks = text.split()
    terms = chain.from_iterable(
        [_cached_terms(chunk) if len(chunk) <= _LONGEST_CACHED_CHUNK else _chunk_terms(chunk) for chunk in chunks]
    )
    return [*terms, *syllable_pairs(text)]


@lru_cache(maxsize=4096)
def word_term(word: str) -> str:
    # Numbers and ids sort apart from words, or a prefix such as "user" would cover every user12345 in the scope.
    if any(map(str.isdigit, word)):
        return "#" + stem(word, keep_ending=True)
    root = stem(word)
    return root if root == word else f"{root} {word}"


def syllable_pairs(text: str) -> list[str]:
    """Vietnamese puts a space after each syllable, and most of its words have two."""
    if text.isascii() or not _VIETNAMESE.search(text):
        return []
    return [f"_{first}_{second}" for first, second in pairwise(_SYLLABLE.findall(text.casefold()))]


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    terms: list[str] = []
    for token in TOKEN.finditer(chunk):
        if size := GRAM_SIZES.get(token.lastgroup or ""):
            terms += chain(grams(token[0], size), grams(token[0], size - 1))
        else:
            whole, parts = split_name(token[0])
            terms += map(word_term, (whole, *parts))
    return tuple(terms)


_cached_terms = lru_cache(maxsize=50_000)(_chunk_terms)
