"""How long a store keeps earlier versions and conversations. The current settings govern all of its data."""

from typing import Self

import msgspec

DEFAULT_HISTORY_DAYS = 30
_DAY_MS = 86_400_000


class Retention(msgspec.Struct, frozen=True):
    history_days: int = DEFAULT_HISTORY_DAYS
    conversation_ttl_seconds: int | None = None
    # The cutoffs when the settings last changed, so that a longer setting brings back nothing that had expired.
    history_floor_ms: int = 0
    conversation_floor_ms: int = 0

    def history_cutoff(self, now_ms: int) -> int:
        """A version that was replaced at or before this time is gone."""
        return max(self.history_floor_ms, now_ms - self.history_days * _DAY_MS)

    def history_ttl(self, replaced_ms: int) -> int:
        return (replaced_ms + self.history_days * _DAY_MS) // 1000 + 1

    def conversation_cutoff(self, now_ms: int) -> int:
        """A conversation or block record that was last written at or before this time is gone."""
        if self.conversation_ttl_seconds is None:
            return self.conversation_floor_ms
        return max(self.conversation_floor_ms, now_ms - self.conversation_ttl_seconds * 1000)

    def changed_to(self, history_days: int, conversation_ttl_seconds: int | None, now_ms: int) -> Self:
        if (history_days, conversation_ttl_seconds) == (self.history_days, self.conversation_ttl_seconds):
            return self
        return type(self)(
            history_days, conversation_ttl_seconds, self.history_cutoff(now_ms), self.conversation_cutoff(now_ms)
        )
