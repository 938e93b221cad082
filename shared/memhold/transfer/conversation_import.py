"""Merging an imported conversation into a scope."""

from collections.abc import Sequence

from msgspec.structs import replace

from memhold.conversations.repository import ConversationRepository, Details, Head, ItemChange
from memhold.errors import AlreadyExists
from memhold.storage.itemlog.records import StoredItem
from memhold.storage.itemlog.writing import ITEMS_PER_TRANSACTION, NewItem
from memhold.storage.table.base import ABSENT, Conflict
from memhold.storage.table.limits import MAX_TRANSACTION_WRITES
from memhold.tenancy.scopes import Scopes
from memhold.tenancy.store_repository import StoreRepository
from memhold.transfer.ledger import Ledger, label_of, note_withdrawal, withdrawn
from memhold.transfer.log_import import LogImport, Progress, Target, gone_meanwhile
from memhold.transfer.models import ImportConversation, Outcome
from memhold.wire.fields import to_ms

_COMPARED_PER_STEP = 100
# Each takes three writes. The head, the ledger, the marker and the drop of their blobs take four more.
_REMOVED_PER_STEP = (MAX_TRANSACTION_WRITES - 4) // 3


class ConversationImport(LogImport):
    def __init__(
        self,
        target: Target,
        request: ImportConversation,
        conversations: ConversationRepository,
        stores: StoreRepository,
        scopes: Scopes,
    ) -> None:
        super().__init__(target, request, request.conversation.update_time)
        self._conversations, self._stores, self._scopes = conversations, stores, scopes
        self._incoming = request.conversation

    def _begin(self, items: Sequence[NewItem]) -> Progress:
        found = self._conversations.find(self._incoming.id)
        if found and found.space == self._space and self._is_live(found.log):
            return self._update(found)
        log = self._new_log(self._incoming.create_time)
        if not self._is_live(log):
            return Progress(None, outcome=Outcome.EXPIRED)
        head = Head(self._incoming.id, self._access.store.full_name, self._space, log, self._vacate(found))
        progress = Progress(log.id, outcome=Outcome.CREATED)
        details = Details(self._incoming.metadata, self._incoming.scope_kind, self._external_id(progress))
        first = items[:ITEMS_PER_TRANSACTION]
        ledger = Ledger(label=label_of(details.metadata)).put(self._space, log, self._exported_at, added=len(first))
        with self._committer.step(self._space) as commit:
            self._conversations.create(commit, head, details, first, self._access.store.retention)
            commit.add(ledger)
        return progress.appended(len(first))

    def _vacate(self, found: Head | None) -> str | None:
        """Return the stamp of the head that the new one replaces, if any."""
        if found is None:
            return ABSENT
        store = self._stores.owning(found.space, found.store_name)
        if store is None or not self._scopes.is_live(found.space):
            return found.stamp
        if found.log.is_live(store.retention.conversations, self._backend.clock()):
            raise AlreadyExists("a conversation with this id in another store or scope", param="conversation.id")
        with self._committer.step(found.space) as commit:
            self._conversations.delete(commit, found)
        return ABSENT

    def _external_id(self, progress: Progress) -> str | None:
        """Return the import's `external_id`, if it is free or can be freed."""
        wanted = self._incoming.external_id
        if wanted is None or (holder := self._conversations.find_external(self._space, wanted)) is None:
            return wanted
        # The source has given the id to a new conversation, as when a session is cleared.
        ledger = self._ledger(holder.log)
        succeeded = ledger.holds_all(holder.log) and holder.log.written_at <= to_ms(self._incoming.create_time)
        if self._overwrite or succeeded or not self._is_live(holder.log):
            with self._committer.step(self._space) as commit:
                self._conversations.set_external_id(commit, holder, self._conversations.details(holder), None)
            return wanted
        progress.remark = f"its external_id stays with {holder.id}, which has it here"
        return None

    def _update(self, head: Head) -> Progress:
        progress, ledger = Progress(head.log.id), self._ledger(head.log)
        details, label = self._conversations.details(head), label_of(self._incoming.metadata)
        if details.external_id is None and self._may_write(ledger) and (external_id := self._external_id(progress)):
            with self._committer.step(self._space) as commit:
                self._conversations.set_external_id(commit, head, details, external_id)
            progress.outcome = Outcome.UPDATED
            head, details = self._read_again(head)
        if details.metadata != self._incoming.metadata:
            if not self._may_relabel(ledger, label_of(details.metadata)):
                progress.outcome, progress.remark = Outcome.KEPT, "its metadata differs"
                return progress
            with self._committer.step(self._space) as commit:
                kept = self._access.store.retention
                self._conversations.update(commit, head, self._incoming.metadata, self._written_at, kept)
            progress.outcome = Outcome.UPDATED
            head, _ = self._read_again(head)
        # The store's TTL counts from the last write, so that time moves even if the items came out the same.
        later = self._incoming.update_time is not None and self._written_at > head.log.written_at
        relabelled = ledger.label != label and (ledger.stamp is not ABSENT or progress.outcome is Outcome.UPDATED)
        if self._may_write(ledger) and (later or relabelled):
            self._commit(head, replace(ledger, label=label))
        return progress

    def _read_again(self, head: Head) -> tuple[Head, Details]:
        found = self._conversations.find(head.id)
        if found is None or found.log.id != head.log.id:
            raise Conflict("the conversation was deleted")
        return found, self._conversations.details(found)

    def _step(self, progress: Progress, items: Sequence[NewItem]) -> Progress:
        head = self._conversations.find(self._incoming.id)
        if head is None or head.space != self._space or not self._still_there(head.log, progress):
            raise gone_meanwhile()
        if progress.number == head.log.length:
            return self._append(head, progress, items[:ITEMS_PER_TRANSACTION])
        return self._compare(head, progress, items[:_COMPARED_PER_STEP], ends=len(items) <= _COMPARED_PER_STEP)

    def _append(self, head: Head, progress: Progress, items: Sequence[NewItem]) -> Progress:
        ledger = self._ledger(head.log)
        places = self._reader.places(head.log, [item.id for item in items])
        returnable = self._returnable(head, [place.number for place in places.values() if place.deleted])
        new = [item for item in items if item.id not in places or places[item.id].number in returnable]
        if new and self._may_write(ledger):
            self._commit(head, ledger, new)
        else:
            new = []
        # An item that is live here was passed on the way, and counted then.
        progress.counts[Outcome.KEPT] += len(items) - len(new) - sum(not place.deleted for place in places.values())
        progress.position += len(items) - len(new)
        return progress.appended(len(new))

    def _compare(self, head: Head, progress: Progress, items: Sequence[NewItem], *, ends: bool) -> Progress:
        """Walk both histories. An item here that the import passes over is one that the source no longer has there."""
        ledger, start = self._ledger(head.log), progress.position
        numbers = range(progress.number, min(head.log.length, progress.number + _COMPARED_PER_STEP))
        present = list(self._reader.walk(head.log, numbers))
        places = self._reader.places(head.log, [item.id for item in present] + [item.id for item in items])
        returnable = self._returnable(head, [place.number for place in places.values() if place.deleted])

        def is_replaceable(number: int) -> bool:
            return self._overwrite or (self._may_write(ledger) and ledger.holds(number))

        removed: list[tuple[int, StoredItem]] = []
        while present and len(removed) < _REMOVED_PER_STEP:
            here, incoming = present[0], next(iter(items[progress.position - start :]), None)
            if incoming is None and not (ends and self._last):
                break
            if (number := places[here.id].number) not in numbers:
                raise Conflict("an item was deleted and added again")
            place = places.get(incoming.id) if incoming else None
            if incoming and incoming.id == here.id and self._is_same(present[0], incoming):
                progress.matched()
                present.pop(0)
            elif place and place.deleted and place.number not in returnable:
                progress.position += 1
                progress.counts[Outcome.KEPT] += 1
            elif place and not place.deleted and not is_replaceable(place.number) and is_replaceable(number):
                # The store has put this one elsewhere, which says nothing about the item at hand.
                progress.position += 1
            else:
                removed += [(number, here)] if is_replaceable(number) else []
                progress.counts[Outcome.DELETED if is_replaceable(number) else Outcome.KEPT] += 1
                present.pop(0)
        progress.number = places[present[0].id].number if present else numbers.stop
        progress.at_end = progress.number == head.log.length
        if removed:
            self._commit(head, ledger, removed=removed)
        return progress

    def _returnable(self, head: Head, deleted: Sequence[int]) -> set[int]:
        """An item that somebody deleted here stays deleted."""
        return set(deleted) if self._overwrite else withdrawn(self._backend.table, self._space, head.log, deleted)

    def _commit(
        self, head: Head, ledger: Ledger, items: Sequence[NewItem] = (), removed: Sequence[tuple[int, StoredItem]] = ()
    ) -> None:
        with self._committer.step(self._space) as commit:
            change, kept = ItemChange(items, removed), self._access.store.retention
            self._conversations.change_items(commit, head, change, self._written_at, kept)
            commit.add(ledger.put(self._space, head.log, self._exported_at, added=len(items)))
            commit.add(*(note_withdrawal(self._space, head.log, number) for number, _ in removed))
