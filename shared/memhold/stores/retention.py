"""How long a store keeps earlier versions, deleted entries and conversations. Its current settings govern them all."""

from typing import NamedTuple, Self

import msgspec

DEFAULT_HISTORY_DAYS = 30
DEFAULT_TRASH_DAYS = 7
_DAY_MS = 86_400_000


class Window(NamedTuple):
    """How long one kind of thing is kept, counted from when it was replaced, deleted or last written."""

    # None is for ever.
    length_ms: int | None
    # What is older had expired when the settings last changed, so a longer setting must not bring it back.
    floor_ms: int

    def keeps(self, since_ms: int, floor_seen: int, now_ms: int) -> bool:
        within = self.length_ms is None or since_ms > now_ms - self.length_ms
        return within and (since_ms > self.floor_ms or floor_seen == self.floor_ms)

    def floor_seen(self, since_ms: int) -> int:
        """Return what a new thing stores to show that it came after the floor, though its time says otherwise.

        An import brings old times, and a clock that ran ahead leaves a floor in the future.
        """
        return self.floor_ms if since_ms <= self.floor_ms else 0

    def next_floor(self, now_ms: int) -> int:
        return self.floor_ms if self.length_ms is None else max(self.floor_ms, now_ms - self.length_ms)

    def ttl(self, since_ms: int) -> int | None:
        return None if self.length_ms is None else (since_ms + self.length_ms) // 1000 + 1


class Retention(msgspec.Struct, frozen=True, kw_only=True):
    history_days: int = DEFAULT_HISTORY_DAYS
    conversation_ttl_seconds: int | None = None
    # A store that 0.1.0 made has no such field, and its owner was promised that a delete is final.
    trash_days: int = 0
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
