"""A short cache for the rows that every call reads: tokens, grants, stores and scopes."""

import time
from collections.abc import Iterable

from memhold.deadlines import Deadline
from memhold.storage.table.base import Key, Row, Table

_MAX_ROWS = 10_000
# Covers clocks that run at slightly different rates.
_WAIT_MARGIN = 1.05


class Leases:
    """Whoever revokes or deletes such a row calls `wait_out` before answering, so the change then holds everywhere."""

    def __init__(self, table: Table, seconds: float) -> None:
        self._table = table
        self._seconds = seconds
        self._held: dict[Key, tuple[Deadline, Row]] = {}

    def held(self, keys: Iterable[Key]) -> dict[Key, Row]:
        """Return those of the rows that need no read."""
        return {key: lease[1] for key in keys if (lease := self._held.get(key)) and not lease[0].has_passed}

    def read(self, keys: list[Key], *, fresh: Iterable[Key] = ()) -> dict[Key, Row]:
        """Read in at most one round trip. The `fresh` rows ride along, and are never cached. Nor is a miss."""
        if not self._seconds:
            return self._table.get_many([*keys, *fresh])
        rows = self.held(keys)
        missing = [key for key in keys if key not in rows]
        # From before the read is sent: the row may change while the reply is on its way.
        until = Deadline(self._seconds)
        if wanted := [*missing, *fresh]:
            rows.update(self._table.get_many(wanted))
        if len(self._held) > _MAX_ROWS:
            self.forget()
        self._held.update({key: (until, rows[key]) for key in missing if key in rows})
        return rows

    def forget(self) -> None:
        self._held = {}

    def wait_out(self) -> None:
        time.sleep(self._seconds * _WAIT_MARGIN)
