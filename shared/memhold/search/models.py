"""What every search is asked with."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.wire.fields import Model, OrDefault, PageSize, StrictModel

MAX_QUERY_CHARACTERS = 4096
DEFAULT_TOP_K, MAX_TOP_K = 10, 50
EXCERPT_CHARACTERS = 500

Mode = Literal["hybrid", "keyword"]
MinRelevance = Annotated[float, Field(ge=0, le=1, description="Leaves out what is less relevant."), OrDefault]


def result_count(top_k: int | None) -> int:
    return min(top_k or DEFAULT_TOP_K, MAX_TOP_K)


class SearchRequest(StrictModel):
    query: str = Field(
        min_length=1,
        max_length=MAX_QUERY_CHARACTERS,
        description="Keywords or a whole question. There is no operator syntax.",
        examples=["language preferences"],
    )
    top_k: PageSize = Field(None, description=f"{DEFAULT_TOP_K} by default. More than {MAX_TOP_K} is clamped.")
    mode: Annotated[Mode, OrDefault] = Field("hybrid", description="With `keyword`, meaning is not used.")
    min_relevance: MinRelevance = 0

    @property
    def count(self) -> int:
        return result_count(self.top_k)


class Ranked(Model):
    score: float
    relevance: float = Field(0, description="From 0 to 1. Unlike `score`, it compares between queries and scopes.")
    excerpt: str = Field("", description=f"The passage that matched best, of up to {EXCERPT_CHARACTERS} characters.")


class SearchState(Model):
    pending: int | None = Field(None, description="How many texts still wait for their vectors. Their words match.")
    degraded: bool | None = Field(None, description="True if meaning was asked for and could not be used.")
