"""What the index records about one document."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from zlib import crc32

import msgspec
import numpy as np

from memhold.search.analysis.english import STOP_WORDS, TIME_WORDS
from memhold.search.analysis.order import order_key
from memhold.search.analysis.terms import text_terms, word_term
from memhold.search.source import Document

# A posting is one byte: how often the entry holds the term, and whether its label does.
MAX_COUNT = 0x7F
IN_LABEL = 0x80
SKETCH_SIZE = 4
# The most that a turn of a conversation usually holds. The limit on terms is the one that Chinese reaches first.
SHORT_CHARS, SHORT_TERMS = 400, 200
NEVER = 2**63 - 1

TRAITS = np.dtype(
    [
        ("length", "<u4"),  # in terms
        ("series", "<u4"),  # shared by the entries of one folder whose names hold a number; otherwise 0
        ("expires", "<i8"),  # milliseconds since 1970, or NEVER
        ("sketch", "<u2", SKETCH_SIZE),  # the smallest hashes of its words: entries that share one share a word
        ("revision", "<u2"),  # a hash of the row's stamp
        ("flags", "u1"),
    ]
)


class Flag(IntEnum):
    DELETED = 1
    ASKS = 2
    ENDS_ASKING = 4
    TELLS_TIME = 8
    SHORT = 16
    PINNED = 32
    HEADING = 64


# "Allergies: peanuts" and "Ann: see you at six" are about their label more than about any other word in them.
_LABEL = re.compile(r"([^:：\n.]{1,40})(?::\s|：)")
_QUESTION_MARKS = ("?", "？", "؟")
_DIGIT = re.compile("[0-9]")
_TIME_TERMS = frozenset(map(word_term, TIME_WORDS))
_STOP_TERMS = frozenset(map(word_term, STOP_WORDS))


@dataclass(slots=True)
class Analysed:
    key: str
    counts: dict[str, int] = field(default_factory=dict)
    traits: tuple[int, int, int, tuple[int, ...], int, int] = (0, 0, 0, (0,) * SKETCH_SIZE, 0, Flag.DELETED)
    time: int = 0
    facets: bytes = b""


def tombstone(path: str) -> Analysed:
    """Hides the path's documents in older segments."""
    return Analysed(order_key(path))


def revision(document: Document) -> int:
    return crc32(document.stamp.encode()) & 0xFFFF


def analyse(document: Document) -> Analysed:
    name, contents = document.name, document.contents or ""
    body = text_terms(contents)
    # BM25F: a word of the description counts twice.
    terms = body + 2 * text_terms(document.description) + text_terms(name.replace("/", " "))
    counts: dict[str, int] = Counter(terms)
    if len(terms) > MAX_COUNT:
        counts = {term: min(count, MAX_COUNT) for term, count in counts.items()}
    if label := _LABEL.match(contents):
        for term in counts.keys() & text_terms(label[1]):
            counts[term] |= IN_LABEL

    folder, _, filename = (name or document.path).rpartition("/")
    series = crc32(folder.encode()) | 1 if _DIGIT.search(filename) else 0
    flags = _flags(contents, body) | Flag.PINNED * document.pinned | Flag.HEADING * document.is_heading
    sketch = _sketch(body if series and flags & Flag.SHORT else [])
    expires = NEVER if document.expires_at is None else document.expires_at
    traits = (len(terms), series, expires, sketch, revision(document), flags)
    facets = msgspec.msgpack.encode(document.facets) if document.facets else b""
    return Analysed(order_key(document.path), counts, traits, document.event_ms, facets)


def _flags(contents: str, body: list[str]) -> int:
    return (
        Flag.ASKS * any(mark in contents for mark in _QUESTION_MARKS)
        | Flag.ENDS_ASKING * contents.rstrip().endswith(_QUESTION_MARKS)
        | Flag.TELLS_TIME * (not _TIME_TERMS.isdisjoint(body))
        | Flag.SHORT * (len(contents) <= SHORT_CHARS and len(body) <= SHORT_TERMS)
    )


def _sketch(body: list[str]) -> tuple[int, ...]:
    smallest = sorted(set(map(_stem_hash, set(body) - _STOP_TERMS)))[:SKETCH_SIZE]
    return (*(value % 0xFFFF + 1 for value in smallest), *[0] * (SKETCH_SIZE - len(smallest)))


@lru_cache(maxsize=20_000)
def _stem_hash(term: str) -> int:
    return crc32(term.partition(" ")[0].encode())
