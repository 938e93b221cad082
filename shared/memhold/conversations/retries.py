"""Recognising an append that one of OpenAI's SDKs sends again after its reply was lost.

They send no idempotency key, and only number their attempts in `x-stainless-retry-count`. So a conversation's head
keeps a digest of their latest appends. A retry of "yes" whose first attempt never arrived looks just like a repeat of
an earlier "yes". To lose as few of those as can be, only the very last append is remembered for long.
"""

from collections.abc import Sequence

import msgspec

# The SDKs wait at most 8 s between attempts, and by default 10 minutes for a reply.
_RECENT_MS, _LAST_MS = 10_000, 11 * 60_000
_MOST_KEPT = 256


class Sent(msgspec.Struct, frozen=True, array_like=True):
    # Of the token and the items.
    digest: bytes
    attempt: int
    # It gives the items their ids.
    seed: bytes
    at_ms: int


def first_attempt(earlier: Sequence[Sent], this: Sent) -> Sent | None:
    """Return the append that `this` is another attempt at, if that is stored."""
    for other in reversed(earlier):
        if other.digest == this.digest:
            is_recent = this.at_ms - other.at_ms < (_LAST_MS if other is earlier[-1] else _RECENT_MS)
            # A client that gave up waiting can have its retry stored while the first attempt is still running.
            overtook = other.attempt > this.attempt and other.at_ms >= this.at_ms
            return other if (other.attempt < this.attempt and is_recent) or overtook else None
    return None


def noting(earlier: Sequence[Sent], this: Sent) -> tuple[Sent, ...]:
    return (*(other for other in earlier if this.at_ms - other.at_ms < _RECENT_MS), this)[-_MOST_KEPT:]
