"""Reading entries."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile

from msgspec.structs import replace

from memhold.entries import history
from memhold.entries.departures import Slot, to_slot
from memhold.entries.keys import departure_key, entry_key, move_key
from memhold.entries.patches import apply_patch
from memhold.entries.paths import ROOT
from memhold.entries.records import StoredEntry, to_entry, to_kept
from memhold.storage.backend import Backend
from memhold.storage.blobs import read_blobs
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Check, Key, Row
from memhold.storage.table.retry import attempts
from memhold.storage.window import Window

_LOAD_BYTES_PER_STEP = 2_000_000
_LOAD_ENTRIES_PER_STEP = 100
_JUST_WRITTEN_MS = 5000
# Bounded, since the version may also be missing for good: an import brings no history.
_LAG_SECONDS = 0.5


class EntryRepository:
    """Reads return expired entries too, since a write over one must know its stamp. Callers check `is_live`.

    It is also the `Source` that search indexes.
    """

    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._clock = backend.clock

    def get(self, space: Space, path: str) -> StoredEntry | None:
        return self.get_many(space, [path]).get(path)

    def slots(self, space: Space, paths: Sequence[str]) -> dict[str, Slot]:
        """Read what an entry that comes to each of these paths must know, in one round trip."""
        keys = {path: (entry_key(space, path), departure_key(space, path)) for path in paths}
        rows, now = self._table.get_many(chain.from_iterable(keys.values())), self._clock()
        return {
            path: to_slot(to_entry(rows[entry]) if entry in rows else None, rows.get(departure), now)
            for path, (entry, departure) in keys.items()
        }

    def get_many(self, space: Space, paths: Iterable[str]) -> dict[str, StoredEntry]:
        rows = self._table.get_many([entry_key(space, path) for path in paths])
        return {entry.path: entry for entry in map(to_entry, rows.values())}

    def at(self, space: Space, paths: Sequence[str], *, batch: int) -> Iterator[StoredEntry]:
        """Walk the entries at these paths lazily, in that order."""
        for start in range(0, len(paths), batch):
            found = self.get_many(space, some := paths[start : start + batch])
            yield from (found[path] for path in some if path in found)

    def confirm_absent(self, space: Space, path: str) -> None:
        """Raise `Conflict` if a transaction is putting an entry there. A read could miss that."""
        self._table.transact([Check(entry_key(space, path), ABSENT)])

    def walk(
        self, space: Space, *, prefix: str = "", after: str | None = None, batch: int | None = None
    ) -> Iterator[StoredEntry]:
        """Walk the entries whose path starts with `prefix`, in path order. `after` is such a path."""
        if ROOT.startswith(prefix):
            prefix = ROOT
        if not prefix.startswith(ROOT):
            return iter(())
        (partition, prefix), start = entry_key(space, prefix), after and entry_key(space, after).sort
        return map(to_entry, self._table.rows(partition, prefix=prefix, after=start or None, batch=batch))

    def moves(self, space: Space, *, after: str | None = None) -> Iterator[tuple[str, str | None]]:
        """Walk the ids of the entries that moved in the last day, each with its new path, or None if it was deleted.

        A rename or an undelete can carry an entry past a walk of its scope. These notes keep the repair from taking it
        for deleted, and an export from leaving it out.
        """
        partition, prefix = move_key(space)
        rows = self._table.rows(partition, prefix=prefix, after=after and move_key(space, after).sort)
        return ((row.key.sort.removeprefix(prefix), _moved_to(row)) for row in rows)

    def moved(self, space: Space, *, after: str | None) -> Iterator[StoredEntry]:
        """Walk those entries as they now are."""
        for entry_id, path in self.moves(space, after=after):
            for _ in attempts(_LAG_SECONDS, first_pause=0.001, longest_pause=0.05):
                entry = self.get(space, path) if path else None
                if entry and entry.id == entry_id:
                    yield entry
                    break
                # It has moved again since its note was read, or is gone.
                if not (path := path and _moved_to(self._table.get(move_key(space, entry_id)))):
                    break

    def trashed(self, within: Key, *, after: str | None = None, batch: int) -> Iterator[StoredEntry]:
        """Walk a range of the trash, with the entries whose time is up."""
        return map(to_kept, self._table.rows(within.partition, prefix=within.sort, after=after, batch=batch))

    def earlier_versions(
        self, space: Space, entry: StoredEntry, window: Window, *, before: int, batch: int
    ) -> Iterator[StoredEntry]:
        """Walk the versions of a loaded entry that are still kept, newest first, with their contents."""
        now = self._clock()
        if entry.version > entry.oldest_version and window.length_ms and entry.updated_at > now - _JUST_WRITTEN_MS:
            self._await_newest_version(space, entry)
        stored = history.versions_before(self._table, space, entry, before, batch)
        kept = takewhile(lambda each: each.version >= entry.oldest_version and each.is_kept(window, now), stored)
        base: StoredEntry | None = entry
        for version in self.with_contents(space, kept, step=batch):
            if version.patch is not None and not (base and base.version == version.next_version):
                base = self._rebuilt(space, entry, version.version + 1)
            if (base := _patched(version, base)) is None:
                return
            yield replace(base, path=entry.path, expires_at=entry.expires_at)

    def _await_newest_version(self, space: Space, entry: StoredEntry) -> None:
        """The entry's row can be seen a moment before the version that the same transaction put into its history."""
        for _ in attempts(_LAG_SECONDS, first_pause=0.01, longest_pause=0.1):
            newest = next(history.versions_before(self._table, space, entry, entry.version, 1), None)
            if newest and (newest.next_version or newest.version + 1) == entry.version:
                return

    def _rebuilt(self, space: Space, entry: StoredEntry, number: int) -> StoredEntry | None:
        """Return the first version from `number` on, by patching down from the nearest full copy."""
        patches = []
        for version in history.versions_from(self._table, space, entry, number):
            if version.patch is None:
                break
            patches.append(version)
        base = next(self.with_contents(space, [version]), None)
        for version in reversed(patches):
            base = _patched(version, base)
        return base

    def with_contents(
        self, space: Space, entries: Iterable[StoredEntry], *, step: int = _LOAD_ENTRIES_PER_STEP
    ) -> Iterator[StoredEntry]:
        """Load large contents lazily, in order, at most `step` entries at a time.

        An entry that changed meanwhile may come as it now is, and one that was deleted may be left out.
        """
        waiting: list[StoredEntry] = []
        size = 0
        for entry in entries:
            if not waiting and entry.contents is not None:
                yield entry
                continue
            waiting.append(entry)
            size += entry.blob.size if entry.blob else 0
            if size >= _LOAD_BYTES_PER_STEP or len(waiting) >= min(step, _LOAD_ENTRIES_PER_STEP):
                yield from self._load(space, waiting)
                waiting, size = [], 0
        yield from self._load(space, waiting)

    def _load(self, space: Space, entries: list[StoredEntry]) -> Iterator[StoredEntry]:
        bodies = read_blobs(self._table, space, [entry.blob for entry in entries if entry.blob])
        for entry in entries:
            if entry.blob is None:
                yield entry
            elif entry.blob in bodies:
                yield replace(entry, contents=bodies[entry.blob].decode())
            elif entry.replaced_at is None and (latest := self.get(space, entry.path)) and latest.blob != entry.blob:
                yield from self._load(space, [latest])


def _patched(version: StoredEntry, base: StoredEntry | None) -> StoredEntry | None:
    """Return the version with its contents, or None if a purge has broken the chain."""
    if version.patch is None:
        return version
    if base is None or base.version != version.next_version:
        return None
    return replace(version, contents=apply_patch(version.patch, base.contents or ""), patch=None)


def _moved_to(note: Row | None) -> str | None:
    return codec.decode(note.data, str | None) if note else None  # type: ignore[arg-type]
