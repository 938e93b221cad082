"""Finding a conversation by its id, for a caller who may use it."""

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.conversations.models import OBJECT_ID, Conversation
from memhold.conversations.repository import Details, Head, head_key, to_head
from memhold.errors import NotFound


class ConversationGate:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._clock = backend.clock

    def open(self, caller: Caller, conversation_id: str, need: Privilege) -> tuple[ScopeAccess, Head]:
        """A conversation outside the caller's binding looks like one that does not exist."""
        if not OBJECT_ID.fullmatch(conversation_id):
            raise _not_found()
        key = head_key(conversation_id)
        identity, rows = self._gate.read_beside_token(caller, [key])
        head = to_head(rows[key]) if key in rows else None
        if head is None or not identity.reaches(head.store_name, head.space.store_id, head.space.scope):
            raise _not_found()
        try:
            access = self._gate.open_scope(caller, head.store_name, head.space.scope, need)
        except NotFound:
            raise _not_found() from None
        # Until the purge, a head outlives the erase of its scope and the delete of its store.
        if access.space != head.space or not head.log.is_live(access.store.retention, self._clock()):
            raise _not_found()
        return access, head


def to_reply(head: Head, details: Details | None) -> Conversation:
    """Without `details`, for a caller who may not read them."""
    return Conversation(
        id=head.id, created_at=head.log.created_at // 1000, metadata=details.metadata if details else {}
    )


def _not_found() -> NotFound:
    return NotFound("conversation", param="conversation_id")
