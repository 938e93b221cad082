"""Removing what a TTL delete left behind when its stream record was lost."""

import time

from memhold.backend import Backend
from memhold.entries.records import StoredEntry
from memhold.scopes.blobs import chunk_origin
from memhold.scopes.space import Section, Space
from memhold.settings import SETTLE_SECONDS
from memhold.table import codec
from memhold.table.base import Key, Put, Row

_MOVED = "moved#"
_MOVE_NOTE_SECONDS = 24 * 3600
_HALF_TRANSACTION_SECONDS = 1.0


def note_move(space: Space, entry_id: str, now_ms: int) -> Put:
    """A rename can carry an entry past a walk of its scope. This note keeps the repair from taking it for deleted."""
    key = Key(space.partition(Section.REQUESTS), _MOVED + entry_id)
    return Put(Row(key, codec.encode(None), ttl=now_ms // 1000 + _MOVE_NOTE_SECONDS))


def repair_entries(backend: Backend, space: Space) -> None:
    if orphans := _orphans(backend, space):
        # Twice, since one walk can see an entry's new row and not yet the version that it replaced.
        time.sleep(_HALF_TRANSACTION_SECONDS)
        backend.table.write_many(delete=list(orphans & _orphans(backend, space)))


def _orphans(backend: Backend, space: Space) -> set[Key]:
    table = backend.table
    settled = backend.clock() - SETTLE_SECONDS * 1000
    live: set[str] = set()
    used: set[Key] = set()
    for row in table.rows(space.id):
        entry = codec.decode(row.data, StoredEntry)
        live.add(entry.id)
        used.update(entry.blob.keys(space) if entry.blob else ())
    notes = table.rows(space.partition(Section.REQUESTS), prefix=_MOVED)
    moved = {row.key.sort.removeprefix(_MOVED) for row in notes}

    orphans: set[Key] = set()
    for row in table.rows(space.partition(Section.HISTORY)):
        version = codec.decode(row.data, StoredEntry)
        if version.id in live or version.id in moved or (version.replaced_at or 0) > settled:
            used.update(version.blob.keys(space) if version.blob else ())
        else:
            orphans.add(row.key)
    for row in table.rows(space.partition(Section.BLOBS)):
        owner, written_ms = chunk_origin(row.key)
        if ":" not in owner and owner not in moved and row.key not in used and written_ms <= settled:
            orphans.add(row.key)
    return orphans
