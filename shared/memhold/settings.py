"""A deployment's settings."""

import os
from dataclasses import dataclass, field, replace
from typing import Self

MIN_ADMIN_TOKEN_LENGTH = 16
# Lambda's longest timeout and a minute: whatever was in flight before has ended by then.
SETTLE_SECONDS = 16 * 60
# The longest that a request may take once it has arrived. Under the 30 s after which a gateway gives up on it.
REQUEST_SECONDS = 27.0


class BadSettings(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    table: str = "memhold"
    index_table: str = "memhold-index"
    admin_token: str = field(default="", repr=False)
    # Empty for keyword search alone, or `local` or `bedrock`.
    embedder: str = ""
    embedding_model: str = ""
    # How long tokens, grants, stores and scopes are cached, and so how long a revoke or a delete waits.
    lease_seconds: float = 1.0
    # A purge runs at once, and again after each of these delays, to catch writes that were in flight.
    purge_repeat_seconds: tuple[int, ...] = (SETTLE_SECONDS,)
    embedded: bool = False

    def __post_init__(self) -> None:
        token = self.admin_token
        if token and not (len(token) >= MIN_ADMIN_TOKEN_LENGTH and token.isascii() and token.isprintable()):
            raise BadSettings(
                f"MEMHOLD_ADMIN_TOKEN must be {MIN_ADMIN_TOKEN_LENGTH} or more printable ASCII characters"
            )
        if self.embedder not in ("", "local", "bedrock"):
            raise BadSettings("MEMHOLD_EMBEDDER must be empty, local or bedrock")

    @classmethod
    def from_environment(cls) -> Self:
        names = ("table", "index_table", "admin_token", "embedder", "embedding_model")
        values = {name: value for name in names if (value := os.environ.get(f"MEMHOLD_{name.upper()}", "").strip())}
        return cls(**values)  # type: ignore[arg-type]

    def for_embedded(self) -> Self:
        """SQLite reads are too cheap to cache, so nothing waits for a lease. No write outlasts `REQUEST_SECONDS`."""
        return replace(self, embedded=True, lease_seconds=0.0, purge_repeat_seconds=(3, 30))
