"""Merging imported entries into a scope."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from memhold.entries.changes import EntryChanges, key_in_trash
from memhold.entries.records import StoredEntry
from memhold.entries.repository import EntryRepository
from memhold.entries.writing import EntryWriter
from memhold.storage.table.base import Conflict, Table
from memhold.storage.window import Window
from memhold.tenancy.access import ScopeAccess
from memhold.transfer.models import ImportedEntry, Outcome
from memhold.wire.fields import to_ms


@dataclass
class EntryImporter:
    table: Table
    entries: EntryWriter
    rows: EntryRepository

    def merge(self, access: ScopeAccess, entries: Sequence[ImportedEntry], *, overwrite: bool) -> list[Outcome]:
        """Apply one transaction's worth of entries, which have distinct paths."""

        def write(changes: EntryChanges) -> list[Outcome]:
            space, now = changes.commit.space, changes.commit.now
            slots = self.rows.slots(space, [entry.path for entry in entries])
            live = [slot.entry for slot in slots.values() if slot.entry and slot.entry.is_live(now)]
            current = {entry.path: entry for entry in self.rows.with_contents(space, live)}
            if any(entry.path not in current or current[entry.path].stamp != entry.stamp for entry in live):
                raise Conflict("an entry changed while its contents were read")
            outcomes = []
            for entry in entries:
                incoming, here = _to_stored(entry, access.principal), current.get(entry.path)
                if entry.delete_time:
                    outcomes.append(self._add_to_trash(changes, incoming, access.store.retention.trash))
                    continue
                outcomes.append(outcome := _compare(incoming, here, now, overwrite, is_note=_is_note(entry)))
                if outcome is Outcome.CREATED:
                    changes.add(incoming, slots[entry.path])
                elif outcome is Outcome.UPDATED and here:
                    changes.update(_following(here, entry, incoming), here)
            return outcomes

        return self.entries.change(self.entries.started(access), write)

    def _add_to_trash(self, changes: EntryChanges, entry: StoredEntry, window: Window) -> Outcome:
        now = changes.commit.now
        if not (entry.is_live(now) and window.keeps(entry.replaced_at or 0, window.floor_ms, now)):
            return Outcome.EXPIRED
        if self.table.get(key_in_trash(changes.commit.space, entry)):
            return Outcome.UNCHANGED
        changes.add_to_trash(entry)
        return Outcome.CREATED


def _is_note(entry: ImportedEntry) -> bool:
    """Its time is a file's, which a copy, a checkout or an unpacked archive can set to anything."""
    return entry.version is None and entry.create_time is None


def _compare(
    incoming: StoredEntry, here: StoredEntry | None, now_ms: int, overwrite: bool, *, is_note: bool
) -> Outcome:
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
    if digest != here.imported:
        return Outcome.KEPT
    return Outcome.OLDER if incoming.updated_at < here.updated_at and not is_note else Outcome.UPDATED


def _is_later_version(incoming: StoredEntry, here: StoredEntry) -> bool:
    same_entry = incoming.created_at == here.created_at
    return same_entry and incoming.version > here.version and incoming.updated_at > here.updated_at


def _to_stored(entry: ImportedEntry, principal: str) -> StoredEntry:
    stored = replace(
        StoredEntry.new(entry, principal, to_ms(entry.update_time)),
        version=entry.version or 1,
        created_at=to_ms(entry.create_time or entry.update_time),
        replaced_at=to_ms(entry.delete_time) if entry.delete_time else None,
    )
    return replace(stored, imported=_digest(stored))


def _following(here: StoredEntry, entry: ImportedEntry, incoming: StoredEntry) -> StoredEntry:
    """The import is the entry's next version, so what it replaces stays in the history."""
    return replace(
        incoming,
        created_at=incoming.created_at if entry.create_time else here.created_at,
        updated_at=max(incoming.updated_at, here.updated_at + 1) if _is_note(entry) else incoming.updated_at,
    )


def _digest(entry: StoredEntry) -> bytes:
    # Only where one is set, so that the digests of format version 1 still hold.
    newer = (sorted(entry.metadata.items()), entry.pinned, entry.event_ms != entry.updated_at and entry.event_ms)
    state = msgspec.msgpack.encode(
        (entry.contents, entry.description, entry.expires_at, *(newer if any(newer) else ()))
    )
    return hashlib.blake2b(state, digest_size=8).digest()
