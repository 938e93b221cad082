"""The server's side of an import."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from memhold.blocks.repository import BlockRepository
from memhold.conversations.normalising import imported_items
from memhold.conversations.repository import ConversationRepository
from memhold.deadlines import Deadline
from memhold.errors import InvalidParameter
from memhold.storage.backend import Backend
from memhold.storage.commit import Committer
from memhold.storage.itemlog.writing import NewItem
from memhold.storage.table.base import REFUSALS
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes
from memhold.tenancy.store_repository import StoreRepository
from memhold.transfer import models
from memhold.transfer.block_import import BlockImport
from memhold.transfer.conversation_import import ConversationImport
from memhold.transfer.entry_import import EntryImporter
from memhold.transfer.log_import import Target
from memhold.transfer.uploads import read_upload, save_part
from memhold.wire.fields import to_ms

# Each takes up to three of its 100 writes.
_ENTRIES_PER_TRANSACTION = 31


@dataclass
class ImportService:
    backend: Backend
    committer: Committer
    stores: StoreRepository
    scopes: Scopes
    entry_importer: EntryImporter
    conversations: ConversationRepository
    blocks: BlockRepository
    # No step starts later than this, so that one that meets conflicts still ends within the request's time limit.
    seconds_per_request: float = 10.0

    def entries(self, open_scope: Callable[[str], ScopeAccess], request: models.ImportEntries) -> list[models.Outcome]:
        """The entries may be of many scopes, so this asks for access to each when it gets there."""
        deadline = Deadline(self.seconds_per_request)
        outcomes: list[models.Outcome] = []
        for entries in _transactions(request.entries):
            try:
                access = open_scope(entries[0].scope)
                outcomes += self.entry_importer.merge(access, entries, overwrite=request.overwrite)
            except REFUSALS:
                # Part is already written, so report progress. If the error persists, the next request gets it.
                if outcomes:
                    break
                raise
            if deadline.has_passed:
                break
        return outcomes

    def conversation(self, access: ScopeAccess, request: models.ImportConversation) -> models.ImportedLog:
        deadline = Deadline(self.seconds_per_request)
        if request.upload and request.items:
            raise InvalidParameter("upload", "must not be given together with items")
        sent = [read_upload(self.backend, access.space, request.upload)] if request.upload else request.items
        items = imported_items(sent, map(_ms, request.event_times))
        merge = ConversationImport(self._target(access), request, self.conversations, self.stores, self.scopes)
        return merge.run(items, deadline)

    def block_record(self, access: ScopeAccess, request: models.ImportBlockRecord) -> models.ImportedLog:
        if request.cursor is None and not request.messages:
            raise InvalidParameter("messages", "must not be empty in a record's first request")
        messages = [
            NewItem.of(each.model_dump(exclude={"event_time"}), at=_ms(each.event_time)) for each in request.messages
        ]
        return BlockImport(self._target(access), request, self.blocks).run(messages, Deadline(self.seconds_per_request))

    def part(self, access: ScopeAccess, request: models.ImportPart) -> None:
        save_part(self.backend, self.scopes.space_to_write(access), request)

    def _target(self, access: ScopeAccess) -> Target:
        return Target(self.backend, self.committer, access, self.scopes.space_to_write(access))


def _ms(time: datetime | None) -> int | None:
    return to_ms(time) if time else None


def _transactions(entries: Sequence[models.ImportedEntry]) -> Iterator[list[models.ImportedEntry]]:
    """Cut the entries into runs of one scope, in which no path comes twice."""
    run: dict[str, models.ImportedEntry] = {}
    scope = None
    for entry in entries:
        if run and (entry.scope != scope or entry.path in run or len(run) == _ENTRIES_PER_TRANSACTION):
            yield list(run.values())
            run = {}
        run[entry.path], scope = entry, entry.scope
    if run:
        yield list(run.values())
