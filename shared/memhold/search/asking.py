"""What a search of one index is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from memhold.search.source import D
from memhold.wire.filters import Filter

if TYPE_CHECKING:
    from memhold.search.analysis.query import Query
    from memhold.search.arrays import Array


class Question(NamedTuple):
    """A query, read and embedded once for all the indexes that it is put to."""

    words: "Query"
    vector: "Array | None" = None
    is_degraded: bool = False

    def excerpt(self, text: str, size: int) -> str:
        from memhold.search.analysis.excerpts import excerpt

        return excerpt(text, self.words, size)


@dataclass(frozen=True)
class Wanted:
    count: int
    path_prefix: str = ""
    filter: Filter | None = None
    min_relevance: float = 0
    # The last word on a document that has been read.
    keeps: Callable[[Any], bool] = lambda document: True
    # How many pinned documents come first, whatever the query.
    most_pinned: int = 0
    # Whether to return more than `count`, where most of those would be copies of each other.
    looks_past_repeats: bool = False
    # Returns a path, from which on its folder is left out. It is called late, since the caller may be working it out.
    leaves_out: Callable[[], str | None] = lambda: None


class Hit(NamedTuple, Generic[D]):
    document: D
    score: float
    relevance: float


class Found(NamedTuple, Generic[D]):
    hits: list[Hit[D]]
    # How many documents have no vector yet.
    pending: int = 0
