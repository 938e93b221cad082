"""Creating, editing and deleting entries. Each write reads, then commits if nothing changed, and else starts over."""

import dataclasses
from collections.abc import Callable
from datetime import datetime
from itertools import count, islice

from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.entries.departures import Slot
from memhold.entries.models import (
    ChangeEntry,
    CreateEntries,
    CreateEntry,
    DeleteEntry,
    Entry,
    EntryPage,
    NewEntry,
    RenameEntry,
    RestoreEntry,
    UndeleteEntry,
    UpdateEntry,
)
from memhold.entries.reading import EntryReader, existing_space
from memhold.entries.records import StoredEntry
from memhold.entries.replies import entry_fields, page_fields
from memhold.entries.repository import EntryRepository
from memhold.entries.transaction import EntryChanges
from memhold.errors import Aborted, AlreadyExists, InvalidParameter, NotFound
from memhold.fields import Model, to_ms
from memhold.reply import Reply
from memhold.scopes.idempotency import Receipt, retry_unless_done
from memhold.scopes.space import Space
from memhold.table.base import REFUSALS, Conflict, OutcomeUnknown, new_id
from memhold.table.retry import retry_conflicts

# What one transaction can take out of the trash, beside the rest of a delete.
_PURGED_PER_STEP = 90


class EntryWriter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)
        self._reader = backend.service(EntryReader)
        self._clock = backend.clock

    def create(self, caller: Caller, full_name: str | None, request: CreateEntry) -> Reply[Entry]:
        access = self._open_to_create(caller, full_name, request.scope)
        space, tries = existing_space(access), count()

        def change(changes: EntryChanges) -> StoredEntry:
            # Most creates find their path free, so the first try spares the read.
            is_blind = not next(tries) and not request.overwrite
            slot = Slot() if is_blind else self._entries.slots(space, [request.path])[request.path]
            if not (request.overwrite and self._is_taken(slot)):
                if request.expected_version is not None:
                    raise Aborted("expected_version does not match: there is no entry", param="expected_version")
                return self._add(access, changes, request, slot)
            found = _expected(self._loaded(space, slot.entry), request.expected_version)
            changes.update(entry := self._filled(self._next_version(access, found), request), found)
            return entry

        entry = self._write(access, "create", request.path, request, change)
        return _as_sent(access, entry, request.contents or "", request.description or "")

    def create_many(self, caller: Caller, full_name: str | None, request: CreateEntries) -> Reply[EntryPage]:
        paths = [entry.path for entry in request.entries]
        for number, path in enumerate(paths):
            if path in paths[:number]:
                raise InvalidParameter(f"entries[{number}].path", "must differ from the other paths of the batch")
        access = self._open_to_create(caller, full_name, request.scope)
        space, tries, receipt = existing_space(access), count(), _receipt(access, "batch", request)

        def attempt() -> list[StoredEntry]:
            slots = self._entries.slots(space, paths) if next(tries) else dict.fromkeys(paths, Slot())
            changes = self._changes(access)
            created = [self._add(access, changes, new, slots[new.path]) for new in request.entries]
            changes.commit(*([receipt.put(0, self._clock())] if receipt else []))
            return created

        def replay(_: int) -> list[StoredEntry]:
            found, now = self._entries.get_many(space, paths), self._clock()
            there = [(found[new.path], new) for new in request.entries if new.path in found]
            return [replace(entry, description=new.description or "") for entry, new in there if entry.is_live(now)]

        created = retry_unless_done(self._backend, receipt, attempt, replay)
        return Reply(page_fields("entries", (entry_fields(access, entry, contents=False) for entry in created)))

    def update(self, caller: Caller, full_name: str | None, request: UpdateEntry) -> Reply[Entry]:
        # Whether `old_str` matches tells the caller what the entry holds.
        needs = [Privilege.WRITE, Privilege.READ] if request.str_replace else [Privilege.WRITE]
        access = self._gate.open_scope(caller, full_name, request.scope, *needs)

        def change(changes: EntryChanges) -> StoredEntry:
            found = self._find_loaded(access, request)
            changes.update(entry := self._edited(access, found, request), found)
            return entry

        entry = self._write(access, "entry", request.path, request, change)
        return _as_sent(
            access, entry, request.replace_all.contents if request.replace_all else None, request.description
        )

    def delete(self, caller: Caller, full_name: str | None, request: DeleteEntry) -> None:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space, receipt = existing_space(access), _receipt(access, ("delete", request.path), request)

        def attempt() -> bool:
            changes, found = self._changes(access), self._entries.get(space, request.path)
            purged = self._purge_some(changes, space, request.path) if request.purge else 0
            if not purged or request.expected_version or (found and found.is_live(self._clock())):
                changes.delete(_expected(self._reader.live(found), request.expected_version), purge=request.purge)
            changes.commit(*([receipt.put(0, self._clock())] if receipt else []))
            return purged == _PURGED_PER_STEP

        def purge_more() -> bool:
            if purged := self._purge_some(changes := self._changes(access), space, request.path):
                changes.commit()
            return purged == _PURGED_PER_STEP

        more = retry_unless_done(self._backend, receipt, attempt, lambda _: request.purge)
        try:
            while more:
                more = retry_conflicts(purge_more)
        except REFUSALS as error:
            raise OutcomeUnknown("a purge stopped halfway") from error

    def undelete(self, caller: Caller, full_name: str | None, request: UndeleteEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space, window = existing_space(access), access.store.retention.trash

        def change(changes: EntryChanges) -> StoredEntry:
            now, slot = self._clock(), self._entries.slots(space, [request.path])[request.path]
            trashed = self._entries.trashed_at(space, request.path, batch=2)
            last = next((entry for entry in trashed if entry.is_kept(window, now) and entry.is_live(now)), None)
            if last is None:
                raise NotFound("deleted memory entry", param="path")
            if self._is_taken(slot):
                raise AlreadyExists("a memory entry at that path", param="path")
            return changes.undelete(self._loaded(space, last), slot)

        return _as_readable(access, self._write(access, "undelete", request.path, request, change))

    def rename(self, caller: Caller, full_name: str | None, request: RenameEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space = existing_space(access)

        def change(changes: EntryChanges) -> StoredEntry:
            slots = self._entries.slots(space, [request.path, request.new_path])
            entry = _expected(self._reader.loaded(space, slots[request.path].entry), request.expected_version)
            if self._is_taken(slots[request.new_path]):
                raise AlreadyExists("a memory entry at new_path", param="new_path")
            return changes.move(entry, request.new_path, slots[request.new_path])

        return _as_readable(access, self._write(access, "rename", request.new_path, request, change))

    def restore(self, caller: Caller, full_name: str | None, request: RestoreEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)

        def change(changes: EntryChanges) -> StoredEntry:
            found = self._find_loaded(access, request)
            earlier = self._reader.version(access, found, request.version)
            if earlier is None:
                raise NotFound("version", param="version")
            entry = self._next_version(access, found)
            changes.update(entry := replace(entry, contents=earlier.contents, description=earlier.description), found)
            return entry

        return _as_readable(access, self._write(access, "restore", request.path, request, change))

    def drop_history(self, caller: Caller, full_name: str | None, request: ChangeEntry) -> None:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space, receipt = existing_space(access), _receipt(access, ("history", request.path), request)

        def attempt() -> None:
            changes, found = self._changes(access), self._reader.live(self._entries.get(space, request.path))
            changes.drop_history(_expected(found, request.expected_version))
            changes.commit(*([receipt.put(0, self._clock())] if receipt else []))

        retry_unless_done(self._backend, receipt, attempt, lambda _: None)

    def _write(
        self, access: ScopeAccess, kind: str, path: str, request: Model, change: Callable[[EntryChanges], StoredEntry]
    ) -> StoredEntry:
        """Commit a change that leaves an entry at `path`, or answer a repeat with the version that it left."""
        space, receipt = existing_space(access), _receipt(access, (kind, path), request)

        def attempt() -> StoredEntry:
            entry = change(changes := self._changes(access))
            changes.commit(*([receipt.put(entry.version, self._clock())] if receipt else []))
            return entry

        def replay(version: int) -> StoredEntry:
            entry = self._reader.loaded(space, self._entries.get(space, path))
            return self._reader.version(access, entry, version) or entry

        return retry_unless_done(self._backend, receipt, attempt, replay)

    def _open_to_create(self, caller: Caller, full_name: str | None, scope: str | None) -> ScopeAccess:
        access = self._gate.open_scope(caller, full_name, scope, Privilege.WRITE)
        return access if access.space else dataclasses.replace(access, space=self._gate.space_to_write(access))

    def _add(self, access: ScopeAccess, changes: EntryChanges, request: NewEntry, slot: Slot) -> StoredEntry:
        if self._is_taken(slot):
            raise AlreadyExists("a memory entry at that path", param="path")
        now, author = self._clock(), access.identity.principal
        entry = StoredEntry(id=new_id(), path=request.path, created_at=now, updated_at=now, updated_by=author)
        return changes.add(self._filled(entry, request), slot)

    def _filled(self, entry: StoredEntry, request: NewEntry) -> StoredEntry:
        contents, description = request.contents or "", request.description or ""
        return replace(entry, contents=contents, description=description, expires_at=self._expiry(request.expire_time))

    def _edited(self, access: ScopeAccess, entry: StoredEntry, request: UpdateEntry) -> StoredEntry:
        entry = self._next_version(access, entry)
        if request.edit:
            entry = replace(entry, contents=request.edit.apply(entry.contents or ""))
        if request.description is not None:
            entry = replace(entry, description=request.description)
        if request.sets_expiry:
            entry = replace(entry, expires_at=self._expiry(request.expire_time))
        return entry

    def _expiry(self, time: datetime | None) -> int | None:
        # It would destroy the entry and its history at once, past the trash.
        if time and to_ms(time) <= self._clock():
            raise InvalidParameter("expire_time", "must be in the future: to remove an entry now, delete it")
        return to_ms(time) if time else None

    def _next_version(self, access: ScopeAccess, entry: StoredEntry) -> StoredEntry:
        # Never backwards, though servers' clocks differ.
        updated_at = max(self._clock(), entry.updated_at + 1)
        return replace(
            entry, version=entry.version + 1, blob=None, updated_at=updated_at, updated_by=access.identity.principal
        )

    def _purge_some(self, changes: EntryChanges, space: Space, path: str) -> int:
        some = list(islice(self._entries.trashed_at(space, path, batch=_PURGED_PER_STEP), _PURGED_PER_STEP))
        for trashed in some:
            changes.purge(trashed)
        return len(some)

    def _is_taken(self, slot: Slot) -> bool:
        return slot.entry is not None and slot.entry.is_live(self._clock())

    def _loaded(self, space: Space, entry: StoredEntry | None) -> StoredEntry:
        if (loaded := next(self._entries.with_contents(space, [entry] if entry else []), None)) is None:
            raise Conflict("the entry went while its contents were read")
        return loaded

    def _find_loaded(self, access: ScopeAccess, request: ChangeEntry) -> StoredEntry:
        space = existing_space(access)
        return _expected(self._reader.loaded(space, self._entries.get(space, request.path)), request.expected_version)

    def _changes(self, access: ScopeAccess) -> EntryChanges:
        return EntryChanges(self._backend, existing_space(access), access.store.retention)


def _receipt(access: ScopeAccess, target: object, request: Model) -> Receipt[int] | None:
    if (key := access.identity.caller.idempotency_key) is None:
        return None
    # Stored receipts hold a digest of exactly this, and it must stay so.
    fields = request.model_dump(mode="json", exclude={"scope"}), "expire_time" in request.model_fields_set
    return Receipt(existing_space(access), access.identity.principal, target, key, fields, int)


def _as_sent(access: ScopeAccess, entry: StoredEntry, contents: str | None, description: str | None) -> Reply[Entry]:
    """A caller who cannot read gets back only what it sent."""
    shows_contents = access.can_read or contents == entry.contents
    shows_description = access.can_read or description == entry.description
    return Reply(entry_fields(access, entry, contents=shows_contents, description=shows_description))


def _as_readable(access: ScopeAccess, entry: StoredEntry) -> Reply[Entry]:
    return _as_sent(access, entry, None, None)


def _expected(entry: StoredEntry, version: int | None) -> StoredEntry:
    if version not in (None, entry.version):
        raise Aborted(
            f"expected_version does not match: the entry is at version {entry.version}", param="expected_version"
        )
    return entry
