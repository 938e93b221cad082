"""The routes of conversations."""

from itertools import islice

from memhold.api.http.router import Router
from memhold.api.openai import models
from memhold.api.openai.common import Readable, Writable, shown
from memhold.conversations.repository import Details
from memhold.conversations.service import ConversationService, StoredConversation
from memhold.recall.searches import Searches
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import NoFields, from_ms, to_ms
from memhold.wire.paging import json_cost, take_page
from memhold.wire.urls import CONVERSATION_PREFIXES

router = Router("conversations", prefixes=CONVERSATION_PREFIXES)

_CONVERSATION = "/conversations/{conversation_id}"


@router.post("/conversations", idempotent=True)
def create_conversation(
    gate: Gate, caller: Caller, request: models.CreateConversation, conversations: ConversationService
) -> models.Conversation:
    """Create a conversation in a store and scope, which the binding may supply."""
    store, scope = request.memory_store, request.scope
    access = gate.open_scope(caller, store.name if store else None, scope.value if scope else None, Privilege.WRITE)
    details = Details(request.metadata or {}, scope.kind if scope else None, request.external_id)
    at = to_ms(request.event_time) if request.event_time else None
    return shown(conversations.create(access, details, request.items or [], at))


@router.get("/conversations")
def list_conversations(
    gate: Gate,
    caller: Caller,
    request: models.ListConversations,
    conversations: ConversationService,
    searches: Searches,
) -> models.ConversationList:
    """List a scope's conversations, newest first by default."""
    access = gate.open_scope(caller, request.memory_store, request.scope, Privilege.READ)
    after, reverse = request.after, request.order == "desc"
    if request.order_by == "activity":
        found = conversations.by_activity(access, after=after, reverse=reverse)
    else:
        found = conversations.walk(access, after=after, reverse=reverse, batch=request.size + 1)
    some = list(islice(found, request.size + 1))
    previews = searches.previews(access.space, [each.head for each in some[: request.size]])
    listed = (_listed(each, previews.get(each.head.id, "")) for each in some)
    page, more = take_page(listed, request.size, lambda each: json_cost(each.to_json()))
    first, last = (page[0].id, page[-1].id) if page else (None, None)
    return models.ConversationList(data=page, first_id=first, last_id=last, has_more=more)


@router.get(_CONVERSATION)
def get_conversation(access: Readable, conversations: ConversationService) -> models.Conversation:
    """Get a conversation."""
    return shown(conversations.get(access))


@router.post(_CONVERSATION)
def update_conversation(
    access: Writable, request: models.UpdateConversation, conversations: ConversationService
) -> models.Conversation:
    """Replace a conversation's metadata."""
    return shown(conversations.update(access, request.metadata or {}))


@router.delete(_CONVERSATION)
def delete_conversation(
    access: Writable, request: NoFields, conversations: ConversationService
) -> models.DeletedConversation:
    """Delete a conversation and its items."""
    conversations.delete(access)
    return models.DeletedConversation(id=access.head.id)


def _listed(conversation: StoredConversation, preview: str) -> models.ListedConversation:
    head, details = conversation
    return models.ListedConversation(
        **vars(shown(conversation)),
        scope=models.ConversationScope(kind=details.scope_kind, value=head.space.scope),
        external_id=details.external_id,
        create_time=from_ms(head.log.created_at),
        update_time=from_ms(head.log.written_at),
        last_activity_time=from_ms(head.log.active_at),
        item_count=head.log.length - head.log.deleted,
        preview=preview,
    )
