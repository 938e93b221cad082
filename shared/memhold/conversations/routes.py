from memhold.access.caller import Caller
from memhold.conversations.models import (
    Conversation,
    ConversationList,
    CreateConversation,
    DeletedConversation,
    ListConversations,
    UpdateConversation,
)
from memhold.conversations.service import ConversationService
from memhold.fields import NoFields
from memhold.urls import CONVERSATION_PREFIXES
from memhold.web.router import Router

router = Router("conversations", prefixes=CONVERSATION_PREFIXES)

_CONVERSATION = "/conversations/{conversation_id}"


@router.post("/conversations", idempotent=True)
def create_conversation(
    conversations: ConversationService, caller: Caller, request: CreateConversation
) -> Conversation:
    """Create a conversation in a store and scope, which the binding may supply."""
    return conversations.create(caller, request)


@router.get("/conversations")
def list_conversations(
    conversations: ConversationService, caller: Caller, request: ListConversations
) -> ConversationList:
    """List a scope's conversations, newest first by default."""
    return conversations.list(caller, request)


@router.get(_CONVERSATION)
def get_conversation(conversations: ConversationService, caller: Caller, conversation_id: str) -> Conversation:
    """Get a conversation."""
    return conversations.get(caller, conversation_id)


@router.post(_CONVERSATION)
def update_conversation(
    conversations: ConversationService, caller: Caller, conversation_id: str, request: UpdateConversation
) -> Conversation:
    """Replace a conversation's metadata."""
    return conversations.update(caller, conversation_id, request)


@router.delete(_CONVERSATION)
def delete_conversation(
    conversations: ConversationService, caller: Caller, conversation_id: str, request: NoFields
) -> DeletedConversation:
    """Delete a conversation and its items."""
    return conversations.delete(caller, conversation_id)
