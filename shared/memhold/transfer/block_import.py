"""Merging an imported block record into a scope. Messages have no ids and are never deleted singly: order decides."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from memhold.blocks.keys import RecordId
from memhold.blocks.models import UNNAMED_BLOCK
from memhold.blocks.records import BlockName, Record
from memhold.blocks.repository import BlockRepository
from memhold.storage.itemlog.writing import NewItem
from memhold.storage.table.base import ABSENT, Write
from memhold.transfer.ledger import Ledger, label_of
from memhold.transfer.log_import import LogImport, Progress, Target, gone_meanwhile
from memhold.transfer.models import ImportBlockRecord, Outcome
from memhold.wire.fields import to_ms

# With the record's own rows, they fit a transaction.
_MESSAGES_PER_STEP = 80
_ANOTHER_HISTORY = "the record here has another history"


class BlockImport(LogImport):
    def __init__(self, target: Target, request: ImportBlockRecord, records: BlockRepository) -> None:
        super().__init__(target, request, request.record.update_time)
        self._records = records
        self._incoming = request.record
        self._id = RecordId(request.record.workflow_id, request.record.conversation_id, request.record.block_id)
        self._name = request.record.block_name or UNNAMED_BLOCK

    def _begin(self, items: Sequence[NewItem]) -> Progress:
        found, name = self._records.get(self._space, self._id)
        log = self._new_log(self._incoming.create_time)
        progress, ledger = Progress(log.id, outcome=Outcome.CREATED), Ledger()
        if found and self._is_live(found.log):
            ledger = self._ledger(found.log)
            if found.log.created_at == to_ms(self._incoming.create_time) and not self._overwrite:
                return self._update(found, name, ledger)
            # The source has deleted the record and begun it again, or the two never were one.
            if not (self._overwrite or (ledger.holds_all(found.log) and self._may_write(ledger))):
                return Progress(None, outcome=Outcome.KEPT, remark=_ANOTHER_HISTORY)
            progress.outcome, progress.counts[Outcome.DELETED] = Outcome.UPDATED, found.log.length
        if not self._is_live(log):
            return Progress(None, outcome=Outcome.EXPIRED)
        if found:
            with self._committer.step(self._space) as commit:
                self._records.delete(commit, [found])
        record, first = Record(self._id, self._access.store.full_name, log), items[:_MESSAGES_PER_STEP]
        self._commit(record, Ledger(label=label_of(self._name)), first, self._naming(name, ledger) or [])
        return progress.appended(len(first))

    def _update(self, record: Record, name: BlockName | None, ledger: Ledger) -> Progress:
        progress, label = Progress(record.log.id), label_of(self._name)
        if (naming := self._naming(name, ledger)) is None:
            progress.outcome, progress.remark = Outcome.KEPT, "its block has another name here"
        elif naming or (ledger.stamp is not ABSENT and ledger.label != label and self._may_write(ledger)):
            self._commit(record, replace(ledger, label=label), (), naming)
            progress.outcome = Outcome.UPDATED
        return progress

    def _naming(self, name: BlockName | None, ledger: Ledger) -> list[Write] | None:
        """Return the writes that give the block the import's name, or None if it keeps one that it got here."""
        if name and name.text not in (self._name, UNNAMED_BLOCK) and not self._may_relabel(ledger, label_of(name.text)):
            return None
        return self._records.naming(self._space, self._id, name, self._name)

    def _step(self, progress: Progress, items: Sequence[NewItem]) -> Progress:
        record, _ = self._records.get(self._space, self._id)
        if record is None or not self._still_there(record.log, progress):
            raise gone_meanwhile()
        ledger, start, items = self._ledger(record.log), progress.position, items[:_MESSAGES_PER_STEP]
        if not items:
            progress.counts[Outcome.KEPT] += record.log.length - progress.number
            progress.number, progress.at_end = record.log.length, True
        elif progress.number == record.log.length:
            if not self._may_write(ledger):
                return _diverged(progress)
            self._commit(record, ledger, items)
            progress.appended(len(items))
        else:
            numbers = range(progress.number, min(record.log.length, progress.number + _MESSAGES_PER_STEP))
            for here in self._reader.walk(record.log, numbers):
                if progress.position - start == len(items):
                    break
                imported = ledger.holds(progress.number)
                # Once the two have parted, a message written here is not the source's, even if both say "yes".
                comparable = imported or progress.number == progress.position
                if comparable and self._is_same(here, items[progress.position - start]):
                    progress.matched()
                elif ledger.holds(0) and not imported:
                    progress.number += 1
                    progress.counts[Outcome.KEPT] += 1
                else:
                    return _diverged(progress)
            progress.at_end = progress.number == record.log.length
        return progress

    def _commit(self, record: Record, ledger: Ledger, items: Sequence[NewItem], also: Sequence[Write] = ()) -> None:
        if record.first_system is None:
            roles = enumerate((json.loads(item.body)["role"] for item in items), record.log.length)
            record = replace(record, first_system=next((number for number, role in roles if role == "system"), None))
        with self._committer.step(self._space) as commit:
            self._records.append(commit, record, items, self._written_at, self._access.store.retention)
            commit.add(ledger.put(self._space, record.log, self._exported_at, added=len(items)), *also)


def _diverged(progress: Progress) -> Progress:
    progress.log_id, progress.outcome, progress.remark = None, Outcome.KEPT, _ANOTHER_HISTORY
    return progress
