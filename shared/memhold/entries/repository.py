"""Reading entries."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.entries import history
from memhold.entries.paths import ROOT
from memhold.entries.records import StoredEntry, entry_key, to_entry
from memhold.scopes.blobs import read_blobs
from memhold.scopes.space import Space
from memhold.stores.retention import Retention
from memhold.table.base import Key, Row
from memhold.table.retry import attempts

_LOAD_BYTES_PER_STEP = 2_000_000
_LOAD_ENTRIES_PER_STEP = 100
_JUST_WRITTEN_MS = 5000
# Bounded, since the version may also be missing for good: an import brings no history.
_LAG_SECONDS = 0.5


class EntryRepository:
    """Reads return expired entries too, since a write over one must know its stamp. Callers check `is_live`."""

    def __init__(self, backend: Backend) -> None:
        self._table = backend.table
        self._clock = backend.clock

    def get(self, space: Space, path: str) -> StoredEntry | None:
        return self.get_with(space, path, None)[0]

    def get_with(self, space: Space, path: str, other: Key | None) -> tuple[StoredEntry | None, Row | None]:
        """Read an entry and another row in one round trip."""
        key = entry_key(space, path)
        rows = self._table.get_many([key, other] if other else [key])
        return to_entry(rows[key]) if key in rows else None, rows.get(other) if other else None

    def get_many(self, space: Space, paths: Iterable[str]) -> dict[str, StoredEntry]:
        rows = self._table.get_many([entry_key(space, path) for path in paths])
        return {entry.path: entry for entry in map(to_entry, rows.values())}

    def walk(
        self, space: Space, *, prefix: str = "", after: str | None = None, batch: int | None = None
    ) -> Iterator[StoredEntry]:
        """Walk the entries whose path starts with `prefix`, in path order. `after` is such a path."""
        if ROOT.startswith(prefix):
            prefix = ROOT
        if not prefix.startswith(ROOT):
            return iter(())
        start = after and entry_key(space, after).sort
        return map(to_entry, self._table.rows(space.id, prefix=prefix[len(ROOT) :], after=start or None, batch=batch))

    def earlier_versions(
        self, space: Space, entry: StoredEntry, retention: Retention, *, before: int, batch: int
    ) -> Iterator[StoredEntry]:
        now = self._clock()
        cutoff = retention.history_cutoff(now)
        # The entry's row can be seen a moment before the version that the same transaction put into its history.
        just_written = retention.history_days and entry.updated_at > max(cutoff, now - _JUST_WRITTEN_MS)
        may_lag = just_written and before >= entry.version > entry.oldest_version
        for _ in attempts(_LAG_SECONDS if may_lag else 0, first_pause=0.01, longest_pause=0.1):
            walk = history.earlier_versions(self._table, space, entry, before=before, cutoff_ms=cutoff, batch=batch)
            newest = list(islice(walk, 1))
            if newest and newest[0].version == entry.version - 1:
                break
        return chain(newest, walk)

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
