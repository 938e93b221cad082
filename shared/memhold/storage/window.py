"""How long something is kept."""

from typing import NamedTuple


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
