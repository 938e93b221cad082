"""What the routes of conversations and of items share. They run in separate Lambda functions."""

from typing import Annotated

from memhold.api.http.router import From
from memhold.api.openai.models import Conversation
from memhold.conversations.access import ConversationAccess, ConversationGate
from memhold.conversations.service import StoredConversation
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege


def _to_read(conversation_gate: ConversationGate, caller: Caller, conversation_id: str) -> ConversationAccess:
    return conversation_gate.open(caller, conversation_id, Privilege.READ)


def _to_write(conversation_gate: ConversationGate, caller: Caller, conversation_id: str) -> ConversationAccess:
    return conversation_gate.open(caller, conversation_id, Privilege.WRITE)


Readable = Annotated[ConversationAccess, From(_to_read)]
Writable = Annotated[ConversationAccess, From(_to_write)]


def shown(conversation: StoredConversation) -> Conversation:
    head, details = conversation
    return Conversation(id=head.id, created_at=head.log.created_at // 1000, metadata=details.metadata)
