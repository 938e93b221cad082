"""Creating, editing and deleting entries. Each write reads, then commits if nothing changed, and else starts over."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from memhold.access.caller import Caller
from memhold.access.gate import Gate, ScopeAccess
from memhold.access.privileges import Privilege
from memhold.backend import Backend
from memhold.entries.models import (
    ChangeEntry,
    CreateEntries,
    CreateEntry,
    Entry,
    EntryPage,
    NewEntry,
    RenameEntry,
    RestoreEntry,
    UpdateEntry,
)
from memhold.entries.reading import EntryReader, existing_space
from memhold.entries.records import StoredEntry
from memhold.entries.replies import entry_fields, page_fields
from memhold.entries.repository import EntryRepository
from memhold.entries.transaction import EntryChanges
from memhold.errors import Aborted, AlreadyExists, InvalidParameter, NotFound
from memhold.fields import to_ms
from memhold.reply import Reply
from memhold.scopes.idempotency import Receipt
from memhold.table.base import Conflict, new_id
from memhold.table.retry import retry_conflicts


class EntryWriter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._gate = backend.service(Gate)
        self._entries = backend.service(EntryRepository)
        self._reader = backend.service(EntryReader)
        self._clock = backend.clock

    def create(self, caller: Caller, full_name: str | None, request: CreateEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        return Reply(entry_fields(access, self._create(access, [request], overwrite=request.overwrite)[0]))

    def create_many(self, caller: Caller, full_name: str | None, request: CreateEntries) -> Reply[EntryPage]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        paths = [entry.path for entry in request.entries]
        for number, path in enumerate(paths):
            if path in paths[:number]:
                raise InvalidParameter(f"entries[{number}].path", "must differ from the other paths of the batch")
        created = self._create(access, request.entries, overwrite=False)
        return Reply(page_fields("entries", (entry_fields(access, entry, contents=False) for entry in created)))

    def update(self, caller: Caller, full_name: str | None, request: UpdateEntry) -> Reply[Entry]:
        # Whether `old_str` matches tells the caller what the entry holds.
        needs = [Privilege.WRITE, Privilege.READ] if request.str_replace else [Privilege.WRITE]
        access = self._gate.open_scope(caller, full_name, request.scope, *needs)
        space, receipt = existing_space(access), None
        if caller.idempotency_key:
            body = request.model_dump(mode="json", exclude={"scope"}), request.sets_expiry
            receipt = Receipt(
                space, access.identity.principal, ("entry", request.path), caller.idempotency_key, body, int
            )

        def attempt() -> StoredEntry:
            found, receipt_row = self._entries.get_with(space, request.path, receipt.key if receipt else None)
            done = receipt.earlier_outcome(receipt_row, self._clock()) if receipt else None
            if done and found and found.version < done:
                # The read saw the receipt and not yet its write.
                found = self._entries.get(space, request.path)
            entry = self._reader.loaded(space, found)
            if done:
                return self._reader.version(access, entry, done) or entry
            updated = self._edited(access, _expected(entry, request), request)
            changes = self._changes(access)
            changes.put(updated, entry)
            changes.commit(*([receipt.put(updated.version, self._clock())] if receipt else []))
            return updated

        entry = retry_conflicts(attempt)
        # A caller who cannot read gets back only what it sent.
        sent_contents = request.replace_all is not None and request.replace_all.contents == entry.contents
        sent_description = request.description == entry.description
        contents, description = access.can_read or sent_contents, access.can_read or sent_description
        return Reply(entry_fields(access, entry, contents=contents, description=description))

    def delete(self, caller: Caller, full_name: str | None, request: ChangeEntry) -> None:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)

        def attempt() -> None:
            changes = self._changes(access)
            changes.delete(self._find(access, request))
            changes.commit()

        retry_conflicts(attempt)

    def rename(self, caller: Caller, full_name: str | None, request: RenameEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space = existing_space(access)

        def attempt() -> StoredEntry:
            found = self._entries.get_many(space, [request.path, request.new_path])
            entry = _expected(self._reader.loaded(space, found.get(request.path)), request)
            target = found.get(request.new_path)
            if target and target.is_live(self._clock()):
                raise AlreadyExists("a memory entry at new_path", param="new_path")
            changes = self._changes(access)
            changes.move(entry, request.new_path, target)
            changes.commit()
            return replace(entry, path=request.new_path)

        return _as_readable(access, retry_conflicts(attempt))

    def restore(self, caller: Caller, full_name: str | None, request: RestoreEntry) -> Reply[Entry]:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)
        space = existing_space(access)

        def attempt() -> StoredEntry:
            entry = _expected(self._reader.loaded(space, self._entries.get(space, request.path)), request)
            earlier = self._reader.version(access, entry, request.version)
            if earlier is None:
                raise NotFound("version", param="version")
            restored = replace(
                self._next_version(access, entry), contents=earlier.contents, description=earlier.description
            )
            changes = self._changes(access)
            changes.put(restored, entry)
            changes.commit()
            return restored

        return _as_readable(access, retry_conflicts(attempt))

    def drop_history(self, caller: Caller, full_name: str | None, request: ChangeEntry) -> None:
        access = self._gate.open_scope(caller, full_name, request.scope, Privilege.WRITE)

        def attempt() -> None:
            changes = self._changes(access)
            changes.drop_history(self._find(access, request))
            changes.commit()

        retry_conflicts(attempt)

    def _create(self, access: ScopeAccess, requests: Sequence[NewEntry], *, overwrite: bool) -> list[StoredEntry]:
        space = self._gate.space_to_write(access)

        def commit(found: dict[str, StoredEntry]) -> list[StoredEntry]:
            changes = EntryChanges(self._backend, space, access.store.retention)
            entries = [self._created(access, request, found.get(request.path), overwrite) for request in requests]
            for entry in entries:
                changes.put(entry, found.get(entry.path))
            changes.commit()
            return entries

        # Most creates find their path free, so the first try spares the read.
        if not overwrite:
            with suppress(Conflict):
                return commit({})
        return retry_conflicts(lambda: commit(self._entries.get_many(space, [request.path for request in requests])))

    def _created(
        self, access: ScopeAccess, request: NewEntry, found: StoredEntry | None, overwrite: bool
    ) -> StoredEntry:
        now = self._clock()
        if found is None or not found.is_live(now):
            entry = StoredEntry(
                id=new_id(), path=request.path, created_at=now, updated_at=now, updated_by=access.identity.principal
            )
        elif overwrite:
            entry = self._next_version(access, found)
        else:
            raise AlreadyExists("a memory entry at that path", param="path")
        expires_at = to_ms(request.expire_time) if request.expire_time else None
        return replace(
            entry, contents=request.contents or "", description=request.description or "", expires_at=expires_at
        )

    def _edited(self, access: ScopeAccess, entry: StoredEntry, request: UpdateEntry) -> StoredEntry:
        entry = self._next_version(access, entry)
        if request.edit:
            entry = replace(entry, contents=request.edit.apply(entry.contents or ""))
        if request.description is not None:
            entry = replace(entry, description=request.description)
        if request.sets_expiry:
            entry = replace(entry, expires_at=to_ms(request.expire_time) if request.expire_time else None)
        return entry

    def _next_version(self, access: ScopeAccess, entry: StoredEntry) -> StoredEntry:
        # Never backwards, though servers' clocks differ.
        updated_at = max(self._clock(), entry.updated_at + 1)
        return replace(
            entry, version=entry.version + 1, blob=None, updated_at=updated_at, updated_by=access.identity.principal
        )

    def _find(self, access: ScopeAccess, request: ChangeEntry) -> StoredEntry:
        return _expected(self._reader.live(self._entries.get(existing_space(access), request.path)), request)

    def _changes(self, access: ScopeAccess) -> EntryChanges:
        return EntryChanges(self._backend, existing_space(access), access.store.retention)


def _as_readable(access: ScopeAccess, entry: StoredEntry) -> Reply[Entry]:
    return Reply(entry_fields(access, entry, contents=access.can_read, description=access.can_read))


def _expected(entry: StoredEntry, request: ChangeEntry) -> StoredEntry:
    if request.expected_version not in (None, entry.version):
        raise Aborted(
            f"expected_version does not match: the entry is at version {entry.version}", param="expected_version"
        )
    return entry
