"""What a store keeps, and for how long. Its current settings govern all that it holds."""

from typing import Self

import msgspec

from memhold.storage.window import Window
from memhold.tenancy.models import DEFAULT_HISTORY_DAYS

_DAY_MS = 86_400_000


class Retention(msgspec.Struct, frozen=True, kw_only=True):
    history_days: int = DEFAULT_HISTORY_DAYS
    conversation_ttl_seconds: int | None = None
    # A store that 0.1.0 made has no such field, and its owner was promised that a delete is final.
    trash_days: int = 0
    # Whether it keeps an index of messages.
    search_conversations: bool = True
    history_floor_ms: int = 0
    conversation_floor_ms: int = 0
    trash_floor_ms: int = 0

    @property
    def history(self) -> Window:
        return Window(self.history_days * _DAY_MS, self.history_floor_ms)

    @property
    def trash(self) -> Window:
        return Window(self.trash_days * _DAY_MS, self.trash_floor_ms)

    @property
    def conversations(self) -> Window:
        seconds = self.conversation_ttl_seconds
        return Window(seconds and seconds * 1000, self.conversation_floor_ms)

    def changed(self, settings: dict[str, int | None], now_ms: int) -> Self:
        """Return the retention with these of its settings changed."""
        if msgspec.structs.replace(self, **settings) == self:
            return self
        return msgspec.structs.replace(
            self,
            **settings,
            history_floor_ms=self.history.next_floor(now_ms),
            conversation_floor_ms=self.conversations.next_floor(now_ms),
            trash_floor_ms=self.trash.next_floor(now_ms),
        )
