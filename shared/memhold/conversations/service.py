"""Creating, finding, changing and deleting conversations."""

import secrets
import threading

from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.conversations.access import ConversationGate, to_reply
from memhold.conversations.models import (
    DEFAULT_PAGE,
    LARGEST_PAGE,
    OBJECT_ID,
    Conversation,
    ConversationList,
    ConversationScope,
    CreateConversation,
    DeletedConversation,
    ListConversations,
    ListedConversation,
    UpdateConversation,
)
from memhold.conversations.normalising import new_seed, to_new_items
from memhold.conversations.repository import ConversationRepository, Details, Head
from memhold.errors import NotFound
from memhold.fields import from_ms
from memhold.itemlog.records import Log
from memhold.itemlog.writing import Append
from memhold.paging import json_cost, page_size, take_page
from memhold.scopes.idempotency import Receipt, retry_unless_done
from memhold.table.retry import retry_conflicts


class ConversationService:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._conversation_gate = backend.service(ConversationGate)
        self._conversations = backend.service(ConversationRepository)
        self._clock = backend.clock
        self._numbering = threading.Lock()
        self._last_number = 0

    def create(self, caller: Caller, request: CreateConversation) -> Conversation:
        store, scope = request.memory_store, request.scope
        access = self._gate.open_scope(
            caller, store.name if store else None, scope.value if scope else None, Privilege.WRITE
        )
        items = Append(self._backend, to_new_items(request.items or [], new_seed()))
        details = Details(request.metadata or {}, scope.kind if scope else None, request.external_id)
        space, now, retention = self._gate.space_to_write(access), self._clock(), access.store.retention
        head = Head(self._new_id(now), access.store.full_name, space, Log.new(now, retention))
        receipt = None
        if key := caller.idempotency_key:
            sent = request.model_dump(exclude={"memory_store", "scope"})
            receipt = Receipt(space, access.identity.principal, "conversation", key, sent, tuple[str, int])

        def attempt() -> Conversation:
            if request.external_id and (found := self._conversations.find_external(space, request.external_id)):
                if found.log.is_live(retention, self._clock()):
                    return to_reply(found, self._conversations.details(found) if access.can_read else None)
                self._conversations.delete(found)
            also = [receipt.put((head.id, now), now)] if receipt else []
            self._conversations.create(head, details, items, retention, *also)
            return to_reply(head, details)

        def replay(first: tuple[str, int]) -> Conversation:
            return Conversation(id=first[0], created_at=first[1] // 1000, metadata=details.metadata)

        return retry_unless_done(self._backend, receipt, attempt, replay)

    def get(self, caller: Caller, conversation_id: str) -> Conversation:
        def attempt() -> Conversation:
            _, head = self._conversation_gate.open(caller, conversation_id, Privilege.READ)
            return to_reply(head, self._conversations.details(head))

        return retry_conflicts(attempt)

    def update(self, caller: Caller, conversation_id: str, request: UpdateConversation) -> Conversation:
        def attempt() -> Conversation:
            _, head = self._conversation_gate.open(caller, conversation_id, Privilege.WRITE)
            details = replace(self._conversations.details(head), metadata=request.metadata or {})
            self._conversations.update(head, details, self._clock())
            return to_reply(head, details)

        return retry_conflicts(attempt)

    def delete(self, caller: Caller, conversation_id: str) -> DeletedConversation:
        def attempt() -> None:
            _, head = self._conversation_gate.open(caller, conversation_id, Privilege.WRITE)
            self._conversations.delete(head)

        retry_conflicts(attempt)
        return DeletedConversation(id=conversation_id)

    def list(self, caller: Caller, request: ListConversations) -> ConversationList:
        access = self._gate.open_scope(caller, request.memory_store, request.scope, Privilege.READ)
        if request.after and not OBJECT_ID.fullmatch(request.after):
            raise NotFound("conversation", param="after")
        if access.space is None:
            return ConversationList(data=[], first_id=None, last_id=None, has_more=False)
        size, now = page_size(request.limit, default=DEFAULT_PAGE, cap=LARGEST_PAGE), self._clock()
        walk = self._conversations.walk(
            access.space, after=request.after, reverse=request.order == "desc", batch=size + 1
        )
        live = (_listed(head, details) for head, details in walk if head.log.is_live(access.store.retention, now))
        page, more = take_page(live, size, lambda listed: json_cost(listed.to_json()))
        return ConversationList(
            data=page, first_id=page[0].id if page else None, last_id=page[-1].id if page else None, has_more=more
        )

    def _new_id(self, now_ms: int) -> str:
        """The time comes first, so a listing in id order is in creation order, and can go on after a deleted id."""
        # Then a count, for those of one millisecond, and for a clock that is set back.
        with self._numbering:
            self._last_number = number = max(now_ms << 16, self._last_number + 1)
        return f"conv_{number:016x}{secrets.token_hex(16)}"


def _listed(head: Head, details: Details) -> ListedConversation:
    return ListedConversation(
        **vars(to_reply(head, details)),
        scope=ConversationScope(kind=details.scope_kind, value=head.space.scope),
        external_id=details.external_id,
        create_time=from_ms(head.log.created_at),
        update_time=from_ms(head.log.written_at),
    )
