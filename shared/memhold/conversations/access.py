"""Finding a conversation by its id, for a caller who may use it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from memhold.conversations.keys import head_key
from memhold.conversations.models import OBJECT_ID
from memhold.conversations.repository import ConversationRepository, Head, to_head
from memhold.errors import NotFound
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit, Committer
from memhold.storage.receipts import Once
from memhold.storage.table.base import Conflict
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege

R = TypeVar("R")


class ConversationAccess(NamedTuple):
    scope: ScopeAccess
    head: Head


@dataclass
class ConversationGate:
    backend: Backend
    gate: Gate
    committer: Committer
    rows: ConversationRepository

    def open(self, caller: Caller, conversation_id: str, need: Privilege) -> ConversationAccess:
        """A conversation outside the caller's binding looks like one that does not exist."""
        if not OBJECT_ID.fullmatch(conversation_id):
            raise _not_found()
        identity, rows = self.gate.read_token(caller, fresh=[key := head_key(conversation_id)])
        head = to_head(rows[key]) if key in rows else None
        if head is None or not identity.reaches(head.store_name, head.space.store_id, head.space.scope):
            raise _not_found()
        try:
            scope = self.gate.open_scope(caller, head.store_name, head.space.scope, need)
        except NotFound:
            raise _not_found() from None
        return ConversationAccess(scope, self._live(scope, head))

    def open_within(self, scope: ScopeAccess, conversation_id: str) -> ConversationAccess:
        """For a call that names a scope too. A conversation of any other looks like one that does not exist."""
        head = self.rows.find(conversation_id) if OBJECT_ID.fullmatch(conversation_id) else None
        return ConversationAccess(scope, self._live(scope, head))

    def read(self, access: ConversationAccess, read: Callable[[Head], R]) -> R:
        """Run `read` on the head, and on a fresh one for as long as it meets half of another's write."""
        with suppress(Conflict):
            return read(access.head)
        return retry_conflicts(lambda: read(self._latest(access)))

    def write(self, access: ConversationAccess, write: Callable[[Commit, Head], R], once: Once[R] | None = None) -> R:
        def attempt(commit: Commit) -> R:
            return write(commit, self._latest(access) if commit.is_retry else access.head)

        return self.committer.run(access.head.space, attempt, once, lock=access.head.id)

    def _latest(self, access: ConversationAccess) -> Head:
        return self._live(access.scope, self.rows.find(access.head.id))

    def _live(self, scope: ScopeAccess, head: Head | None) -> Head:
        # Until the purge, a head outlives the erase of its scope and the delete of its store.
        window = scope.store.retention.conversations
        if head is None or head.space != scope.space or not head.log.is_live(window, self.backend.clock()):
            raise _not_found()
        return head


def _not_found() -> NotFound:
    return NotFound("conversation", param="conversation_id")
