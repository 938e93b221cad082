"""What a request says about itself, before anything is checked."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Caller:
    token: str = field(repr=False)
    # From X-Memory-Store and X-Memory-Scope.
    store: str | None = None
    scope: str | None = None
    idempotency_key: str | None = None
    # From x-stainless-retry-count, with which OpenAI's SDKs number their attempts from 0.
    attempt: int | None = None
