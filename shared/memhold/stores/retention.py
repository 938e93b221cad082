"""How long a store keeps earlier versions, deleted entries and conversations. The current settings govern all of them.

A change of settings leaves a floor under each cutoff, so that a longer setting brings back nothing that had expired. A
clock that ran ahead can leave a floor in the future. So writers take their times from the `*_time` methods, which lie
above the floor.
"""

from typing import Self

import msgspec

DEFAULT_HISTORY_DAYS = 30
DEFAULT_TRASH_DAYS = 7
_DAY_MS = 86_400_000


class Retention(msgspec.Struct, frozen=True, kw_only=True):
    history_days: int = DEFAULT_HISTORY_DAYS
    conversation_ttl_seconds: int | None = None
    # A store that 0.1.0 made has no such field, and its owner was promised that a delete is final.
    trash_days: int = 0
    history_floor_ms: int = 0
    conversation_floor_ms: int = 0
    trash_floor_ms: int = 0

    def history_cutoff(self, now_ms: int) -> int:
        """A version that was replaced at or before this time is gone."""
        return max(self.history_floor_ms, now_ms - self.history_days * _DAY_MS)

    def history_time(self, now_ms: int) -> int:
        return max(now_ms, self.history_floor_ms + 1)

    def history_ttl(self, replaced_ms: int) -> int:
        return (replaced_ms + self.history_days * _DAY_MS) // 1000 + 1

    def trash_cutoff(self, now_ms: int) -> int:
        """An entry that was deleted at or before this time is gone."""
        return max(self.trash_floor_ms, now_ms - self.trash_days * _DAY_MS)

    def trash_time(self, now_ms: int) -> int:
        return max(now_ms, self.trash_floor_ms + 1)

    def trash_ttl(self, deleted_ms: int) -> int:
        return (deleted_ms + self.trash_days * _DAY_MS) // 1000 + 1

    def conversation_cutoff(self, now_ms: int) -> int:
        """A conversation or block record that was last written at or before this time is gone."""
        if self.conversation_ttl_seconds is None:
            return self.conversation_floor_ms
        return max(self.conversation_floor_ms, now_ms - self.conversation_ttl_seconds * 1000)

    def conversation_time(self, now_ms: int) -> int:
        return max(now_ms, self.conversation_floor_ms + 1)

    def changed(self, settings: dict[str, int | None], now_ms: int) -> Self:
        """Return the retention with these of its settings changed."""
        if msgspec.structs.replace(self, **settings) == self:
            return self
        return msgspec.structs.replace(
            self,
            **settings,
            history_floor_ms=self.history_cutoff(now_ms),
            conversation_floor_ms=self.conversation_cutoff(now_ms),
            trash_floor_ms=self.trash_cutoff(now_ms),
        )
