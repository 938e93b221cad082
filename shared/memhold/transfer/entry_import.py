"""Merging imported entries into a scope."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from memhold.access.gate import Gate, ScopeAccess
from memhold.backend import Backend
from memhold.entries.records import StoredEntry
from memhold.entries.repository import EntryRepository
from memhold.entries.transaction import EntryChanges
from memhold.fields import to_ms
from memhold.table.base import Conflict, new_id
from memhold.table.retry import retry_conflicts
from memhold.transfer.models import ImportedEntry, Outcome


class EntryImporter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)

    def merge(self, access: ScopeAccess, entries: Sequence[ImportedEntry], *, overwrite: bool) -> list[Outcome]:
        """Apply one transaction's worth of entries, which have distinct paths."""
        space = self._gate.space_to_write(access)

        def attempt() -> list[Outcome]:
            now = self._backend.clock()
            found = self._entries.get_many(space, [entry.path for entry in entries])
            live = [entry for entry in found.values() if entry.is_live(now)]
            current = {entry.path: entry for entry in self._entries.with_contents(space, live)}
            if any(entry.path not in current or current[entry.path].stamp != entry.stamp for entry in live):
                raise Conflict("an entry changed while its contents were read")
            changes, outcomes = EntryChanges(self._backend, space, access.store.retention), []
            for entry in entries:
                incoming, here = _to_stored(entry, access.identity.principal), current.get(entry.path)
                outcomes.append(outcome := _compare(incoming, here, now, overwrite))
                if outcome in _WRITTEN:
                    changes.put(_following(here, entry, incoming) if here else incoming, found.get(entry.path))
            if not _WRITTEN.isdisjoint(outcomes):
                changes.commit()
            return outcomes

        return retry_conflicts(attempt)


_WRITTEN = frozenset({Outcome.CREATED, Outcome.UPDATED})


def _compare(incoming: StoredEntry, here: StoredEntry | None, now_ms: int, overwrite: bool) -> Outcome:
    if here is None:
        return Outcome.CREATED if incoming.is_live(now_ms) else Outcome.EXPIRED
    digest = _digest(here)
    if digest == incoming.imported:
        # An edit that was undone leaves the same text under a later version.
        return Outcome.UPDATED if _is_later_version(incoming, here) else Outcome.UNCHANGED
    # An expired entry would take the store's own text with it, history and all.
    if overwrite and incoming.is_live(now_ms):
        return Outcome.UPDATED
    if here.imported is None:
        return Outcome.UPDATED if _is_later_version(incoming, here) else Outcome.KEPT
    # Times alone cannot tell: a fresh checkout dates an old note today, after the edit that an agent made here.
    edited_here = digest != here.imported
    return Outcome.KEPT if edited_here or incoming.updated_at < here.updated_at else Outcome.UPDATED


def _is_later_version(incoming: StoredEntry, here: StoredEntry) -> bool:
    same_entry = incoming.created_at == here.created_at
    return same_entry and incoming.version > here.version and incoming.updated_at > here.updated_at


def _to_stored(entry: ImportedEntry, principal: str) -> StoredEntry:
    stored = StoredEntry(
        id=new_id(),
        path=entry.path,
        version=entry.version or 1,
        description=entry.description or "",
        contents=entry.contents,
        created_at=to_ms(entry.create_time or entry.update_time),
        updated_at=to_ms(entry.update_time),
        updated_by=principal,
        expires_at=to_ms(entry.expire_time) if entry.expire_time else None,
    )
    return replace(stored, imported=_digest(stored))


def _following(here: StoredEntry, entry: ImportedEntry, incoming: StoredEntry) -> StoredEntry:
    """The import is the entry's next version, so what it replaces stays in the history."""
    return replace(
        incoming,
        id=here.id,
        version=max(incoming.version, here.version + 1),
        oldest_version=here.oldest_version,
        created_at=incoming.created_at if entry.create_time else here.created_at,
    )


def _digest(entry: StoredEntry) -> bytes:
    state = msgspec.msgpack.encode((entry.contents, entry.description, entry.expires_at))
    return hashlib.blake2b(state, digest_size=8).digest()
