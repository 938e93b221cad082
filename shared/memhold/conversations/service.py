"""Creating, finding, changing and deleting conversations."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from msgspec.structs import replace

from memhold.conversations.access import ConversationAccess, ConversationGate
from memhold.conversations.models import OBJECT_ID
from memhold.conversations.normalising import to_new_items
from memhold.conversations.repository import ConversationRepository, Details, Head
from memhold.errors import NotFound
from memhold.storage.backend import Backend
from memhold.storage.commit import Commit, Committer
from memhold.storage.itemlog.ids import new_seed
from memhold.storage.itemlog.records import Log
from memhold.storage.receipts import Once
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes

_HEADS_PER_READ = 1000


class StoredConversation(NamedTuple):
    head: Head
    # Empty for a caller who may not read them.
    details: Details


@dataclass
class ConversationService:
    backend: Backend
    committer: Committer
    scopes: Scopes
    gate: ConversationGate
    rows: ConversationRepository
    _numbering: threading.Lock = field(default_factory=threading.Lock)
    _last_number: int = 0

    def create(
        self, access: ScopeAccess, details: Details, sent: Sequence[dict[str, Any]], at: int | None = None
    ) -> StoredConversation:
        """If the scope has a conversation with this `external_id`, return that one as it is."""
        items, window = to_new_items(sent, new_seed(), repeat(at)), access.store.retention.conversations
        space, now, key = self.scopes.space_to_write(access), self.backend.clock(), access.request_key
        log = replace(Log.new(now, window), created_at=now if at is None else at)
        head = Head(self._new_id(now), access.store.full_name, space, log)

        def write(commit: Commit) -> StoredConversation:
            if details.external_id and (found := self.rows.find_external(space, details.external_id)):
                if found.log.is_live(window, commit.now):
                    return self.as_readable(access, found)
                with self.committer.step(space) as first:
                    self.rows.delete(first, found)
            self.rows.create(commit, head, details, items, access.store.retention)
            commit.outcome = head.id, log.created_at
            return StoredConversation(head, details)

        def replay(first: tuple[str, int]) -> StoredConversation:
            return StoredConversation(replace(head, id=first[0], log=replace(head.log, created_at=first[1])), details)

        request = (details, sent) if at is None else (details, sent, at)
        return self.committer.run(space, write, key and Once(key, "conversation", request, replay))

    def get(self, access: ConversationAccess) -> StoredConversation:
        return self.gate.read(access, partial(self.as_readable, access.scope))

    def update(self, access: ConversationAccess, metadata: dict[str, str]) -> StoredConversation:
        def write(commit: Commit, head: Head) -> StoredConversation:
            details = self.rows.update(commit, head, metadata, commit.now, access.scope.store.retention)
            return StoredConversation(head, details)

        return self.gate.write(access, write)

    def delete(self, access: ConversationAccess) -> None:
        self.gate.write(access, self.rows.delete)

    def walk(
        self, access: ScopeAccess, *, after: str | None, reverse: bool, batch: int
    ) -> Iterator[StoredConversation]:
        if after and not OBJECT_ID.fullmatch(after):
            raise NotFound("conversation", param="after")
        window, now = access.store.retention.conversations, self.backend.clock()
        found = self.rows.walk(access.space, after=after, reverse=reverse, batch=batch) if access.space else ()
        return (StoredConversation(head, details) for head, details in found if head.log.is_live(window, now))

    def by_activity(self, access: ScopeAccess, *, after: str | None, reverse: bool) -> Iterator[StoredConversation]:
        """This reads every head. A row that kept them in order would cost each append four more write units."""
        found = self.walk(access, after=None, reverse=False, batch=_HEADS_PER_READ)
        ordered = sorted(found, key=lambda each: (each.head.log.active_at, each.head.id), reverse=reverse)
        ids = [each.head.id for each in ordered]
        if after and after not in ids:
            raise NotFound("conversation", param="after")
        return iter(ordered[ids.index(after) + 1 if after else 0 :])

    def as_readable(self, access: ScopeAccess, head: Head) -> StoredConversation:
        return StoredConversation(head, self.rows.details(head) if access.can_read else Details({}))

    def _new_id(self, now_ms: int) -> str:
        """The time comes first, so a listing in id order is in creation order, and can go on after a deleted id."""
        # Then a count, for those of one millisecond, and for a clock that is set back.
        with self._numbering:
            self._last_number = number = max(now_ms << 16, self._last_number + 1)
        return f"conv_{number:016x}{secrets.token_hex(16)}"
