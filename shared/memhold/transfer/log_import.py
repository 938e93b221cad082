"""What the imports of a conversation and of a block record share: working through a history, a transaction at a time.

The import's history and the store's are walked side by side. Since the place in both travels in the cursor, the server
keeps nothing between requests, and a request that is sent twice finds its own work done.
"""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, Self

import msgspec

from memhold.deadlines import Deadline
from memhold.errors import Aborted, InvalidParameter
from memhold.storage.backend import Backend
from memhold.storage.commit import Committer
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import Log, StoredItem
from memhold.storage.itemlog.writing import NewItem
from memhold.storage.space import Space
from memhold.storage.table.base import REFUSALS
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.access import ScopeAccess
from memhold.transfer.ledger import Ledger
from memhold.transfer.models import ImportedLog, ImportLog, Outcome
from memhold.wire.fields import to_ms

_CURSOR = re.compile(r"([\w-]{1,64}):([0-9]{1,12}):([0-9]{1,12})")


@dataclass
class Progress:
    """A step works on a copy, which counts only if its transaction commits."""

    log_id: str | None
    # The next item of the store's log, and the next of the import's history.
    number: int = 0
    position: int = 0
    # Whether `number` is known to be the log's end.
    at_end: bool = False
    outcome: Outcome = Outcome.UNCHANGED
    remark: str | None = None
    counts: Counter[Outcome] = field(default_factory=Counter)

    def copy(self) -> Self:
        return replace(self, counts=self.counts.copy())

    def appended(self, count: int) -> Self:
        self.number += count
        self.position += count
        self.counts[Outcome.CREATED] += count
        self.at_end = True
        return self

    def matched(self) -> None:
        self.number += 1
        self.position += 1
        self.counts[Outcome.UNCHANGED] += 1


class Target(NamedTuple):
    backend: Backend
    committer: Committer
    access: ScopeAccess
    space: Space


class LogImport(ABC):
    """One request."""

    def __init__(self, target: Target, request: ImportLog, updated: datetime | None) -> None:
        self._backend, self._committer, self._access, self._space = target
        self._window = self._access.store.retention.conversations
        self._reader = LogReader(self._backend.table, self._space)
        self._cursor = request.cursor
        self._last = request.last
        self._overwrite = request.overwrite
        self._exported_at = to_ms(request.exported_at)
        self._written_at = to_ms(updated or request.exported_at)

    def run(self, items: Sequence[NewItem], deadline: Deadline) -> ImportedLog:
        progress = retry_conflicts(lambda: self._begin(items)) if self._cursor is None else _from_cursor(self._cursor)
        start = 0 if self._cursor is None else progress.position

        def is_done() -> bool:
            all_taken = progress.position - start == len(items)
            return progress.log_id is None or (all_taken and (progress.at_end or not self._last))

        def step() -> Progress:
            return self._step(progress.copy(), items[progress.position - start :])

        moved_on = self._cursor is None
        while not is_done():
            try:
                progress, moved_on = retry_conflicts(step), True
            except REFUSALS:
                # Part is already written, so report progress. If the error persists, the next request gets it.
                if moved_on:
                    break
                raise
            if deadline.has_passed:
                break
        return ImportedLog(
            outcome=progress.outcome,
            remark=progress.remark,
            counts=+progress.counts,
            taken=progress.position - start,
            done=is_done(),
            cursor=progress.log_id and f"{progress.log_id}:{progress.number}:{progress.position}",
        )

    @abstractmethod
    def _begin(self, items: Sequence[NewItem]) -> Progress:
        """Create or update the log's owner. Return a `Progress` without a log if the history is not to be merged."""

    @abstractmethod
    def _step(self, progress: Progress, items: Sequence[NewItem]) -> Progress:
        """Move on in one history or both, with at most one transaction."""

    def _new_log(self, created: datetime) -> Log:
        log = Log.new(self._written_at, self._window)
        return msgspec.structs.replace(log, created_at=to_ms(created))

    def _is_live(self, log: Log) -> bool:
        return log.is_live(self._window, self._backend.clock())

    def _ledger(self, log: Log) -> Ledger:
        return Ledger.read(self._backend.table, self._space, log)

    def _may_write(self, ledger: Ledger) -> bool:
        """An export that is older than the one last applied changes nothing."""
        return self._overwrite or self._exported_at >= ledger.exported_at

    def _may_relabel(self, ledger: Ledger, label_here: bytes) -> bool:
        return self._overwrite or (self._may_write(ledger) and ledger.label == label_here)

    def _is_same(self, here: StoredItem, incoming: NewItem) -> bool:
        if here.cost != incoming.cost:
            return False
        body = bytes(self._reader.bodies([here])[0])
        # A tool may have put the file's keys in another order.
        return body == incoming.body or json.loads(body) == json.loads(incoming.body)

    def _still_there(self, log: Log | None, progress: Progress) -> bool:
        return log is not None and log.id == progress.log_id and log.length >= progress.number and self._is_live(log)


def gone_meanwhile() -> Aborted:
    return Aborted("it was deleted, or it expired, while it was being imported", param="cursor")


def _from_cursor(cursor: str) -> Progress:
    if not (found := _CURSOR.fullmatch(cursor)):
        raise InvalidParameter("cursor", "must be the cursor of the reply before")
    return Progress(found[1], int(found[2]), int(found[3]))
