"""Appending, reading and deleting a conversation's items."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from memhold.access.caller import Caller
from memhold.access.gate import ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.conversations import retries
from memhold.conversations.access import ConversationGate, to_reply
from memhold.conversations.models import (
    DEFAULT_PAGE,
    LARGEST_PAGE,
    OBJECT_ID,
    Conversation,
    CreateItems,
    Item,
    ItemList,
    ListItems,
)
from memhold.conversations.normalising import already_in_conversation, new_seed, to_new_items
from memhold.conversations.repository import ConversationRepository, Head
from memhold.errors import NotFound
from memhold.itemlog.reading import LogReader
from memhold.itemlog.records import StoredItem
from memhold.itemlog.turns import Turns
from memhold.itemlog.writing import Append, NewItem
from memhold.paging import page_size, take_page
from memhold.reply import Reply
from memhold.scopes.idempotency import Receipt, digest_of
from memhold.table.base import Conflict
from memhold.table.retry import retry_conflicts


class ItemService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(ConversationGate)
        self._conversations = backend.service(ConversationRepository)
        self._turns = backend.service(Turns)
        self._clock = backend.clock

    def append(self, caller: Caller, conversation_id: str, request: CreateItems) -> Reply[ItemList]:
        access, head = self._gate.open(caller, conversation_id, Privilege.WRITE)
        seed = new_seed()
        items = to_new_items(request.items, seed)
        append, receipt = Append(self._backend, items), _receipt(caller, access, head, request)
        chosen_ids = [item.id for item, sent in zip(items, request.items, strict=True) if item.id == sent.get("id")]

        this = None
        if caller.attempt is not None and receipt is None:
            digest = digest_of([access.identity.token.id, request.items])[:8]
            this = retries.Sent(digest, caller.attempt, bytes.fromhex(seed), self._clock())

        def commit(head: Head, *, ids_checked: bool) -> Reply[ItemList]:
            if items:
                now, sent = self._clock(), retries.noting(head.sent, this) if this else None
                also = [receipt.put(seed, now)] if receipt else []
                self._conversations.append(head, append, now, *also, ids_checked=ids_checked, sent=sent)
            return _appended(items)

        def check_and_commit() -> Reply[ItemList]:
            _, head = self._gate.open(caller, conversation_id, Privilege.WRITE)
            if receipt and (first_seed := receipt.earlier_outcome(self._backend.table.get(receipt.key), self._clock())):
                return _appended(to_new_items(request.items, first_seed))
            if this and (first := retries.first_attempt(head.sent, this)):
                return _appended(to_new_items(request.items, first.seed.hex()))
            places = self._reader(head).places(head.log, chosen_ids)
            for number, item in enumerate(items):
                if item.id in places and not places[item.id].deleted:
                    raise already_in_conversation(number)
            return commit(head, ids_checked=True)

        # Most appends bring new ids and a new key, so the first try leaves both checks to the transaction.
        if not caller.attempt and not append.needs_pack:
            with suppress(Conflict):
                return commit(head, ids_checked=False)
        return self._turns.retry(head.id, check_and_commit)

    def get(self, caller: Caller, conversation_id: str, item_id: str) -> Reply[Item]:
        def attempt() -> Reply[Item]:
            _, head = self._gate.open(caller, conversation_id, Privilege.READ)
            _, item = self._find(head, item_id)
            return Reply(self._reader(head).bodies([item])[0])

        return retry_conflicts(attempt)

    def list(self, caller: Caller, conversation_id: str, request: ListItems) -> Reply[ItemList]:
        size = page_size(request.limit, default=DEFAULT_PAGE, cap=LARGEST_PAGE)

        def attempt() -> Reply[ItemList]:
            _, head = self._gate.open(caller, conversation_id, Privilege.READ)
            reader = self._reader(head)
            walk = reader.walk(head.log, self._numbers(head, request), expected=size + 1)
            page, more = take_page(walk, size, lambda item: item.cost)
            return _item_list(page, reader.bodies(page), more)

        return retry_conflicts(attempt)

    def delete(self, caller: Caller, conversation_id: str, item_id: str) -> Conversation:
        def attempt() -> Conversation:
            access, head = self._gate.open(caller, conversation_id, Privilege.WRITE)
            number, item = self._find(head, item_id)
            # Read first: a failure after the commit would be answered as if nothing had been written.
            details = self._conversations.details(head) if access.can_read else None
            self._conversations.delete_item(head, number, item, self._clock())
            return to_reply(head, details)

        return retry_conflicts(attempt)

    def _numbers(self, head: Head, request: ListItems) -> range:
        """Return the numbers from the cursor to the end, in the order asked for."""
        numbers, after = range(head.log.length), request.after
        if not after:
            return numbers if request.order == "asc" else numbers[::-1]
        place = self._reader(head).places(head.log, [after]).get(after) if OBJECT_ID.fullmatch(after) else None
        if place is None:
            raise NotFound("item", param="after")
        return numbers[place.number + 1 :] if request.order == "asc" else numbers[: place.number][::-1]

    def _find(self, head: Head, item_id: str) -> tuple[int, StoredItem]:
        found = self._reader(head).find(head.log, item_id) if OBJECT_ID.fullmatch(item_id) else None
        if found is None:
            raise NotFound("item", param="item_id")
        return found

    def _reader(self, head: Head) -> LogReader:
        return LogReader(self._backend.table, head.space)


def _receipt(caller: Caller, access: ScopeAccess, head: Head, request: CreateItems) -> Receipt[str] | None:
    if caller.idempotency_key is None:
        return None
    return Receipt(
        head.space, access.identity.principal, ("items", head.log.id), caller.idempotency_key, request.items, str
    )


def _appended(items: Sequence[NewItem]) -> Reply[ItemList]:
    return _item_list(items, [msgspec.Raw(item.body) for item in items], more=False)


def _item_list(items: Sequence[NewItem | StoredItem], bodies: Sequence[msgspec.Raw], more: bool) -> Reply[ItemList]:
    first, last = (items[0].id, items[-1].id) if items else (None, None)
    return Reply({"object": "list", "data": bodies, "first_id": first, "last_id": last, "has_more": more})
