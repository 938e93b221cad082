"""Creating, editing and deleting entries."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from memhold.entries.changes import EntryChanges
from memhold.entries.departures import Slot
from memhold.entries.keys import trash_key
from memhold.entries.models import Attributes, EntryTarget, EntryUpdate, NewEntry
from memhold.entries.reading import EntryReader, existing_space
from memhold.entries.records import StoredEntry
from memhold.entries.repository import EntryRepository
from memhold.errors import Aborted, AlreadyExists, InvalidParameter, NotFound
from memhold.storage.backend import Backend
from memhold.storage.commit import Committer
from memhold.storage.receipts import Once
from memhold.storage.space import Space
from memhold.storage.table.base import REFUSALS, Conflict, OutcomeUnknown
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes
from memhold.wire.fields import Empty, Model, to_ms

R = TypeVar("R")
A = TypeVar("A", bound=Attributes)

# What one transaction can take out of the trash, beside the rest of a delete.
_PURGED_PER_STEP = 90


@dataclass
class EntryWriter:
    backend: Backend
    committer: Committer
    scopes: Scopes
    rows: EntryRepository
    reader: EntryReader

    def change(self, access: ScopeAccess, write: Callable[[EntryChanges], R], once: Once[R] | None = None) -> R:
        """Commit any change to the entries of a scope that exists."""
        retention = access.store.retention
        return self.committer.run(existing_space(access), lambda commit: write(EntryChanges(commit, retention)), once)

    def started(self, access: ScopeAccess) -> ScopeAccess:
        """Return the same access, to a scope that now exists."""
        return access if access.space else dataclasses.replace(access, space=self.scopes.space_to_write(access))

    def create(
        self, access: ScopeAccess, new: NewEntry, *, overwrite: bool = False, expected_version: int | None = None
    ) -> StoredEntry:
        space = existing_space(access := self.started(access))

        def write(changes: EntryChanges) -> StoredEntry:
            # Most creates find their path free, so the first attempt spares the read.
            slot = self.rows.slots(space, [new.path])[new.path] if overwrite or changes.commit.is_retry else Slot()
            if not (overwrite and self._is_taken(slot)):
                if expected_version is not None:
                    raise Aborted("expected_version does not match: there is no entry", param="expected_version")
                return self._add(access, changes, new, slot)
            found = _expected(self._loaded(space, slot.entry), expected_version)
            entry = StoredEntry.new(self._unexpired(new), access.principal, found.created_at)
            return self._update(access, changes, replace(entry, imported=found.imported), found)

        return self._write(access, "create", new.path, new, write)

    def create_many(self, access: ScopeAccess, batch: Sequence[NewEntry]) -> list[StoredEntry]:
        """All or none."""
        paths = [new.path for new in batch]
        for number, path in enumerate(paths):
            if path in paths[:number]:
                raise InvalidParameter(f"entries[{number}].path", "must differ from the other paths of the batch")
        space = existing_space(access := self.started(access))

        def write(changes: EntryChanges) -> list[StoredEntry]:
            slots = self.rows.slots(space, paths) if changes.commit.is_retry else dict.fromkeys(paths, Slot())
            added = [self._add(access, changes, new, slots[new.path]) for new in batch]
            changes.commit.outcome = [entry.id for entry in added]
            return added

        def replay(ids: list[str] | int) -> list[StoredEntry]:
            found, now = self.rows.get_many(space, paths), self.backend.clock()
            # A receipt of format version 1 may name no ids.
            own = {path: entry for path, entry in found.items() if isinstance(ids, int) or entry.id in ids}
            there = [(own[new.path], new) for new in batch if new.path in own and own[new.path].is_live(now)]
            return [
                replace(each, description=new.description or "", metadata=new.metadata or {}) for each, new in there
            ]

        key = access.request_key
        return self.change(access, write, key and Once(key, "batch", [_digested(new) for new in batch], replay))

    def update(self, access: ScopeAccess, request: EntryUpdate) -> StoredEntry:
        def write(changes: EntryChanges) -> StoredEntry:
            found = self._find(access, request)
            contents = request.edit.apply(found.contents or "") if request.edit else found.contents
            entry = replace(found.having(self._unexpired(request)), contents=contents)
            return self._update(access, changes, entry, found)

        return self._write(access, "entry", request.path, request, write)

    def delete(self, access: ScopeAccess, target: EntryTarget, *, purge: bool = False) -> None:
        space, key = existing_space(access), access.request_key

        def write(changes: EntryChanges) -> float | None:
            """Return the time up to which the trash is still to be emptied."""
            found = self.rows.get(space, target.path)
            more = purge and purge_some(math.inf, changes)
            if not changes.commit.writes or target.expected_version or self._is_taken(Slot(found)):
                changes.delete(_expected(self.reader.live(found), target.expected_version), purge=purge)
            changes.commit.outcome = changes.commit.now
            return math.inf if more else None

        def purge_some(until_ms: float, changes: EntryChanges) -> bool:
            trashed = self.rows.trashed(trash_key(space, target.path), batch=_PURGED_PER_STEP)
            some = list(islice((each for each in trashed if (each.replaced_at or 0) <= until_ms), _PURGED_PER_STEP))
            for entry in some:
                changes.purge(entry)
            return len(some) == _PURGED_PER_STEP

        # A repeat finishes the first call's purge, and spares what was deleted since.
        once = key and Once(key, ("delete", target.path), _digested(target), lambda first: first if purge else None)
        until_ms = self.change(access, write, once)
        try:
            while until_ms and self.change(access, partial(purge_some, until_ms)):
                pass
        except REFUSALS as error:
            raise OutcomeUnknown("a purge stopped halfway") from error

    def undelete(self, access: ScopeAccess, path: str) -> StoredEntry:
        space, window = existing_space(access), access.store.retention.trash

        def write(changes: EntryChanges) -> StoredEntry:
            now, slot = changes.commit.now, self.rows.slots(space, [path])[path]
            trashed = self.rows.trashed(trash_key(space, path), batch=2)
            last = next((entry for entry in trashed if entry.is_kept(window, now) and entry.is_live(now)), None)
            if last is None:
                raise NotFound("deleted memory entry", param="path")
            if self._is_taken(slot):
                raise AlreadyExists("a memory entry at that path", param="path")
            return changes.undelete(self._loaded(space, last), slot)

        return self._write(access, "undelete", path, Empty(), write)

    def rename(self, access: ScopeAccess, target: EntryTarget, new_path: str) -> StoredEntry:
        space = existing_space(access)

        def write(changes: EntryChanges) -> StoredEntry:
            slots = self.rows.slots(space, [target.path, new_path])
            entry = _expected(self.reader.loaded(space, slots[target.path].entry), target.expected_version)
            if self._is_taken(slots[new_path]):
                raise AlreadyExists("a memory entry at new_path", param="new_path")
            return changes.move(entry, new_path, slots[new_path])

        return self._write(access, "rename", new_path, target, write)

    def restore(self, access: ScopeAccess, target: EntryTarget, version: int) -> StoredEntry:
        def write(changes: EntryChanges) -> StoredEntry:
            found = self._find(access, target)
            if (earlier := self.reader.version(access, found, version)) is None:
                raise NotFound("version", param="version")
            entry = replace(found, contents=earlier.contents, description=earlier.description)
            entry = replace(entry, metadata=earlier.metadata, event_at=earlier.event_at)
            return self._update(access, changes, entry, found)

        return self._write(access, f"restore {version}", target.path, target, write)

    def drop_history(self, access: ScopeAccess, target: EntryTarget) -> None:
        def write(changes: EntryChanges) -> None:
            found = self.reader.live(self.rows.get(changes.commit.space, target.path))
            changes.drop_history(_expected(found, target.expected_version))

        key = access.request_key
        self.change(access, write, key and Once(key, ("history", target.path), _digested(target), lambda _: None))

    def _write(
        self, access: ScopeAccess, kind: str, path: str, request: Model, write: Callable[[EntryChanges], StoredEntry]
    ) -> StoredEntry:
        """Commit a change that leaves an entry at `path`, or answer a repeat with the version that it left."""

        def noting_version(changes: EntryChanges) -> StoredEntry:
            entry = write(changes)
            changes.commit.outcome = entry.version, entry.id
            return entry

        def replay(first: tuple[int, str] | int) -> StoredEntry:
            entry = self.reader.get(access, path)
            version, entry_id = (first, entry.id) if isinstance(first, int) else first
            if entry.id != entry_id:
                raise NotFound("memory entry", param="path")
            return self.reader.version(access, entry, version) or entry

        key = access.request_key
        return self.change(access, noting_version, key and Once(key, (kind, path), _digested(request), replay))

    def _add(self, access: ScopeAccess, changes: EntryChanges, new: NewEntry, slot: Slot) -> StoredEntry:
        if self._is_taken(slot):
            raise AlreadyExists("a memory entry at that path", param="path")
        return changes.add(StoredEntry.new(self._unexpired(new), access.principal, changes.commit.now), slot)

    def _update(
        self, access: ScopeAccess, changes: EntryChanges, entry: StoredEntry, found: StoredEntry
    ) -> StoredEntry:
        # Never backwards, though servers' clocks differ.
        updated_at = max(changes.commit.now, found.updated_at + 1)
        contents_at = found.contents_at or found.updated_at if entry.contents == found.contents else None
        entry = replace(entry, updated_at=updated_at, updated_by=access.principal, contents_at=contents_at)
        return changes.update(entry, found)

    def _unexpired(self, given: A) -> A:
        # A past time would destroy the entry and its history at once, without the trash.
        if given.expire_time and to_ms(given.expire_time) <= self.backend.clock():
            raise InvalidParameter("expire_time", "must be in the future: to remove an entry now, delete it")
        return given

    def _is_taken(self, slot: Slot) -> bool:
        return slot.entry is not None and slot.entry.is_live(self.backend.clock())

    def _loaded(self, space: Space, entry: StoredEntry | None) -> StoredEntry:
        if (loaded := next(self.rows.with_contents(space, [entry] if entry else []), None)) is None:
            raise Conflict("the entry went while its contents were read")
        return loaded

    def _find(self, access: ScopeAccess, target: EntryTarget) -> StoredEntry:
        return _expected(self.reader.get(access, target.path), target.expected_version)


def _digested(request: Model) -> object:
    """Return what a receipt compares. A null `expire_time` differs from one that is left out."""
    # The receipts of format version 1 know none of these.
    unset = {"metadata", "event_time", "pinned"} - request.model_fields_set
    return request.model_dump(mode="json", exclude={"scope", *unset}), "expire_time" in request.model_fields_set


def _expected(entry: StoredEntry, version: int | None) -> StoredEntry:
    if version not in (None, entry.version):
        raise Aborted(
            f"expected_version does not match: the entry is at version {entry.version}", param="expected_version"
        )
    return entry
