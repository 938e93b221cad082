"""The server's side of an import."""

from collections.abc import Iterator, Sequence

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.errors import InvalidParameter
from memhold.itemlog.writing import NewItem
from memhold.table.base import REFUSALS
from memhold.transfer.block_import import BlockImport
from memhold.transfer.conversation_import import ConversationImport
from memhold.transfer.entry_import import EntryImporter
from memhold.transfer.items import imported_items
from memhold.transfer.models import (
    ImportBlockRecord,
    ImportConversation,
    ImportedEntries,
    ImportedEntry,
    ImportedLog,
    ImportEntries,
    ImportPart,
    Outcome,
)
from memhold.transfer.uploads import read_upload, save_part

_NEEDS = (Privilege.MANAGE, Privilege.WRITE)
# Each takes up to three of its 100 writes.
_ENTRIES_PER_TRANSACTION = 31


class ImportService:
    # No step starts later than this, so that one that meets conflicts still ends within API Gateway's 30 s.
    seconds_per_request = 10.0

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)

    def entries(self, caller: Caller, full_name: str, request: ImportEntries) -> ImportedEntries:
        deadline = Deadline(self.seconds_per_request)
        if not request.entries:
            for need in _NEEDS:
                self._gate.open_store(caller, full_name, need)
        # Before any write, so that a refusal means that nothing was written.
        identity = self._gate.identify(caller)
        for entry in request.entries:
            identity.confine_scope(entry.scope)
        outcomes: list[Outcome] = []
        for entries in _transactions(request.entries):
            try:
                access = self._open(caller, full_name, entries[0].scope)
                outcomes += self._backend.service(EntryImporter).merge(access, entries, overwrite=request.overwrite)
            except REFUSALS:
                # Its status would say that nothing was written. Sending the rest meets it again, if it lasts.
                if outcomes:
                    break
                raise
            if deadline.has_passed:
                break
        return ImportedEntries(outcomes=outcomes)

    def conversation(self, caller: Caller, full_name: str, request: ImportConversation) -> ImportedLog:
        deadline = Deadline(self.seconds_per_request)
        access = self._open(caller, full_name, request.conversation.scope)
        if request.upload and request.items:
            raise InvalidParameter("upload", "must not be given together with items")
        items = imported_items(
            [read_upload(self._backend, access.space, request.upload)] if request.upload else request.items
        )
        return ConversationImport(self._backend, access, request).run(items, deadline)

    def block_record(self, caller: Caller, full_name: str, request: ImportBlockRecord) -> ImportedLog:
        deadline = Deadline(self.seconds_per_request)
        access = self._open(caller, full_name, request.record.scope)
        if request.cursor is None and not request.messages:
            raise InvalidParameter("messages", "must not be empty in a record's first request")
        messages = [NewItem.of(message.model_dump()) for message in request.messages]
        return BlockImport(self._backend, access, request).run(messages, deadline)

    def part(self, caller: Caller, full_name: str, request: ImportPart) -> None:
        save_part(self._backend, self._gate.space_to_write(self._open(caller, full_name, request.scope)), request)

    def _open(self, caller: Caller, full_name: str, scope: str) -> ScopeAccess:
        return self._gate.open_scope(caller, full_name, scope, *_NEEDS)


def _transactions(entries: Sequence[ImportedEntry]) -> Iterator[list[ImportedEntry]]:
    """Cut the entries into runs of one scope, in which no path comes twice."""
    run: dict[str, ImportedEntry] = {}
    scope = None
    for entry in entries:
        if run and (entry.scope != scope or entry.path in run or len(run) == _ENTRIES_PER_TRANSACTION):
            yield list(run.values())
            run = {}
        run[entry.path], scope = entry, entry.scope
    if run:
        yield list(run.values())
