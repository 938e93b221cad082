"""Appending, reading and deleting a conversation's items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from memhold.conversations import retries
from memhold.conversations.access import ConversationAccess, ConversationGate
from memhold.conversations.models import OBJECT_ID
from memhold.conversations.normalising import already_in_conversation, to_new_items
from memhold.conversations.repository import ConversationRepository, Head, ItemChange
from memhold.conversations.service import ConversationService, StoredConversation
from memhold.errors import NotFound
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit
from memhold.storage.itemlog.ids import new_seed, number_in
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import StoredItem
from memhold.storage.itemlog.writing import NewItem, needs_pack
from memhold.storage.receipts import Once, short_hash
from memhold.wire.paging import take_page

_TIME_COST = 32


class ItemJson(NamedTuple):
    id: str
    json: msgspec.Raw
    at: int | None = None


@dataclass
class ItemService:
    backend: Backend
    gate: ConversationGate
    conversations: ConversationService
    rows: ConversationRepository

    def append(
        self,
        access: ConversationAccess,
        sent: Sequence[dict[str, Any]],
        attempt: int | None = None,
        at: int | None = None,
    ) -> list[ItemJson]:
        """All or none. `attempt` is given for a client that numbers its attempts from 0, and sends no key."""
        key, kept, now = access.scope.request_key, access.scope.store.retention, self.backend.clock()
        request = sent if at is None else (sent, at)
        digest = short_hash([access.scope.token_id, request])[:8] if attempt is not None and key is None else None

        @cache
        def numbered_from(first: int) -> tuple[str, list[NewItem]]:
            return (seed := new_seed(first)), to_new_items(sent, seed, repeat(at))

        def write(commit: Commit, head: Head) -> list[NewItem]:
            seed, items = numbered_from(head.log.length)
            this = retries.Sent(digest, attempt or 0, bytes.fromhex(seed), now) if digest else None
            if this and (first := retries.first_attempt(head.sent, this)):
                return replay(first.seed.hex())
            # Most appends bring new ids, so the first attempt leaves that check to the transaction. That cannot see
            # the ids that this server made, which have no row.
            chosen_ids = [item.id for item in items if not item.has_made_id]
            may_be_made = any(number_in(item_id, head.log.length) is not None for item_id in chosen_ids)
            if checks_ids := commit.is_retry or needs_pack(items) or may_be_made:
                places = self._reader(head).places(head.log, chosen_ids)
                for number, item in enumerate(items):
                    if item.id in places and not places[item.id].deleted:
                        raise already_in_conversation(number)
            if items:
                # Unpacked first, since that commits the head by itself, and must not note an append that may yet fail.
                head = replace(self.rows.unpacked(head), sent=retries.noting(head.sent, this)) if this else head
                self.rows.change_items(commit, head, ItemChange(items, ids_checked=checks_ids), commit.now, kept)
            commit.outcome = seed
            return items

        def replay(first_seed: str) -> list[NewItem]:
            return to_new_items(sent, first_seed)

        stored = self.gate.write(access, write, key and Once(key, ("items", access.head.log.id), request, replay))
        return [ItemJson(item.id, msgspec.Raw(item.body)) for item in stored]

    def get(self, access: ConversationAccess, item_id: str) -> msgspec.Raw:
        return self.gate.read(access, lambda head: self._reader(head).bodies([self._find(head, item_id)[1]])[0])

    def page(
        self, access: ConversationAccess, size: int, *, after: str | None, reverse: bool
    ) -> tuple[list[ItemJson], bool]:
        """Return as many as fit a reply, and whether there are more."""

        def read(head: Head) -> tuple[list[ItemJson], bool]:
            reader, numbers = self._reader(head), range(head.log.length)
            if after:
                place = reader.places(head.log, [after]).get(after) if OBJECT_ID.fullmatch(after) else None
                if place is None:
                    raise NotFound("item", param="after")
                numbers = numbers[: place.number] if reverse else numbers[place.number + 1 :]
            walk = reader.walk(head.log, numbers[::-1] if reverse else numbers, expected=size + 1)
            page, more = take_page(walk, size, lambda item: item.cost + _TIME_COST)
            loaded = zip(page, reader.bodies(page), strict=True)
            return [ItemJson(item.id, body, head.log.time_of(item)) for item, body in loaded], more

        return self.gate.read(access, read)

    def delete(self, access: ConversationAccess, item_id: str) -> StoredConversation:
        def write(commit: Commit, head: Head) -> StoredConversation:
            change, kept = ItemChange(removed=[self._find(head, item_id)]), access.scope.store.retention
            # After a delete, the same items again are a turn that is done over, and no repeat.
            self.rows.change_items(commit, replace(head, sent=()), change, commit.now, kept)
            return self.conversations.as_readable(access.scope, head)

        return self.gate.write(access, write)

    def _find(self, head: Head, item_id: str) -> tuple[int, StoredItem]:
        found = self._reader(head).find(head.log, item_id) if OBJECT_ID.fullmatch(item_id) else None
        if found is None:
            raise NotFound("item", param="item_id")
        return found

    def _reader(self, head: Head) -> LogReader:
        return LogReader(self.backend.table, head.space)
